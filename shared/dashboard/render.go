package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/queueflow/queueflow/shared/api"
	"github.com/queueflow/queueflow/shared/store"
)

//go:embed pages assets
var files embed.FS

// templates are parsed on first use, so that a function that serves only the API starts no slower.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(helpers).ParseFS(files, "pages/*.html"))
})

// assetVersion changes whenever an asset does, which lets browsers keep them for ever.
var assetVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "assets/*") // neither can fail on embedded files
	for _, name := range names {
		content, _ := files.ReadFile(name)
		hash.Write(content)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

func (v *visit) asset() error {
	if v.field("v") == assetVersion() {
		v.w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(v.w, v.r, files, "assets/"+escapeSegment(v.r.PathValue("file")))
	return nil
}

// frame is what surrounds every page. Each page's data embeds it.
type frame struct {
	api.Identity
	Title, Section string
	Path           string
	Query          url.Values

	Live        bool // the script keeps the page up to date
	News        string
	Checkup     *store.Checkup
	OpenLetters int64 // up to store.TriagedLetters
}

func (v *visit) frame(title string) frame {
	section, _, _ := strings.Cut(strings.TrimPrefix(v.r.URL.Path, home), "/")
	return frame{Identity: v.Identity, Title: title, Section: section, Path: v.r.URL.EscapedPath(), Query: v.r.URL.Query()}
}

func (f *frame) framed() *frame { return f }

// With returns this page's address with some parameters replaced, and from the start of its list.
func (f *frame) With(namesAndValues ...any) string { return f.At(f.Path, namesAndValues...) }

// At is With for another path.
func (f *frame) At(path string, namesAndValues ...any) string {
	query := maps.Clone(f.Query)
	query.Del("cursor")
	for i := 0; i < len(namesAndValues); i += 2 {
		query.Set(fmt.Sprint(namesAndValues[i]), fmt.Sprint(namesAndValues[i+1]))
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// show answers with a page of a signed-in visitor.
func (v *visit) show(name, title string, page interface{ framed() *frame }) error {
	checkup, err := v.store.Checkup(v)
	if err != nil {
		return err
	}
	f := page.framed()
	*f = v.frame(title)
	if f.OpenLetters, err = v.store.CountOpenLetters(v, v.Tenant, store.TriagedLetters); err != nil {
		return err
	}
	f.Live, f.News, f.Checkup = true, v.takeNews(), &checkup
	return v.render(http.StatusOK, name, page)
}

func (v *visit) render(status int, name string, page any) error {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name+".html", page); err != nil {
		return err
	}
	return v.send(status, "text/html; charset=utf-8", html.Bytes())
}

func (v *visit) send(status int, contentType string, body []byte) error {
	if err := v.room.ReserveReply(len(body)); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", contentType)
	v.w.WriteHeader(status)
	_ = http.NewResponseController(v.w).SetWriteDeadline(time.Now().Add(writeTimeout)) // not every front end has deadlines
	_, _ = v.w.Write(body)                                                             // the visitor may have gone
	return nil
}
