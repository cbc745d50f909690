package api

import (
	"bytes"
	_ "embed"
	"html/template"
	"path"
	"slices"
	"sync"
)

//go:embed docs.html
var docsHTML string

var docsTemplate = sync.OnceValue(func() *template.Template {
	funcs := template.FuncMap{"base": path.Base, "contains": slices.Contains[[]string]}
	return template.Must(template.New("docs").Funcs(funcs).Parse(docsHTML))
})

type htmlPage struct{ content }

func (htmlPage) contentType() string { return "text/html; charset=utf-8" }

// docs renders the OpenAPI document itself, so that no third party's script runs on this origin.
func (a *API) docs(c *call, _ *none) (htmlPage, error) {
	d := a.document()
	var page bytes.Buffer
	err := docsTemplate().Execute(&page, map[string]any{
		"Info": d.Info, "Operations": d.operations, "Schemas": d.Components.Schemas.Map(),
	})
	c.w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	return htmlPage{page.Bytes()}, err
}
