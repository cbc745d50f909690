package api

import (
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/queueflow/queueflow/shared/job"
)

// document is the OpenAPI description. It is made from the route table and from the very types
// that the handlers decode and encode, so it cannot drift from them.
type document struct {
	*huma.OpenAPI
	operations []*huma.Operation // in the order of the routes
}

func describe(routes []*route) *document {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[job.Object](), reflect.TypeFor[map[string]any]())
	schemas.RegisterTypeAlias(reflect.TypeFor[job.Time](), reflect.TypeFor[time.Time]())
	schemas.RegisterTypeAlias(reflect.TypeFor[job.Any](), reflect.TypeFor[any]())
	d := &document{OpenAPI: &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "QueueFlow", Version: Version, Description: "A job queue and workflow engine on PostgreSQL."},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
			"tenant": {Type: "http", Scheme: "bearer", Description: "An API key or a JWT. A read-only one may only GET."},
			"worker": {Type: "http", Scheme: "bearer", Description: "The worker token."},
		}},
	}}
	for _, r := range routes {
		op := d.operation(r)
		d.AddOperation(op)
		d.operations = append(d.operations, op)
	}
	// Replies leave out what is unset, and write an empty list as [].
	for _, schema := range schemas.Map() {
		for _, property := range schema.Properties {
			property.Nullable = false
		}
	}
	return d
}

var (
	pathParam = regexp.MustCompile(`\{(\w+)}`)
	schemes   = map[audience]string{tenants: "tenant", workers: "worker"}
)

func (d *document) operation(r *route) *huma.Operation {
	op := &huma.Operation{
		OperationID: r.name, Method: r.method, Path: r.path, Summary: r.summary,
		Responses: map[string]*huma.Response{
			strconv.Itoa(r.status): {Description: http.StatusText(r.status), Content: d.replyContent(r.out)},
			"default":              {Description: "An error", Content: d.content("application/json", reflect.TypeFor[errorBody]())},
		},
	}
	if scheme, secured := schemes[r.audience]; secured {
		op.Security = []map[string][]string{{scheme: {}}}
	}
	text := &huma.Schema{Type: huma.TypeString}
	for _, match := range pathParam.FindAllStringSubmatch(r.path, -1) {
		param := &huma.Param{Name: match[1], In: "path", Required: true, Schema: text}
		if strings.HasPrefix(r.path, prefix+"/dlq/") {
			param.Schema = &huma.Schema{Type: huma.TypeInteger, Format: "int64"}
		}
		op.Parameters = append(op.Parameters, param)
	}
	if r.takesIdempotencyKey {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: idempotencyHeader, In: "header", Schema: text,
			Description: "A repeat creates nothing, and gets the first answer with the header " + replayedHeader + ": true.",
		})
	}
	if r.method == http.MethodGet {
		for name, field := range jsonFields(r.in) {
			schema := huma.SchemaFromField(d.Components.Schemas, field, name)
			schema.Nullable = false
			op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "query", Description: schema.Description, Schema: schema})
		}
	} else if r.in != noneType {
		op.RequestBody = &huma.RequestBody{Required: !isOptional(reflect.New(r.in).Interface()), Content: d.content("application/json", r.in)}
	}
	return op
}

func (d *document) replyContent(t reflect.Type) map[string]*huma.MediaType {
	switch reply := reflect.Zero(t).Interface().(type) {
	case none:
		return nil
	case interface{ frameType() reflect.Type }:
		return d.content(eventStreamType, reply.frameType())
	case selfWriting:
		mediaType, _, _ := strings.Cut(reply.contentType(), ";")
		return map[string]*huma.MediaType{mediaType: {}}
	default:
		return d.content("application/json", t)
	}
}

func (d *document) content(mediaType string, t reflect.Type) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: d.Components.Schemas.Schema(t, true, "")}}
}

// Schema implements huma.SchemaProvider.
func (*alone[T]) Schema(registry huma.Registry) *huma.Schema {
	return registry.Schema(reflect.TypeFor[T](), true, "")
}

type jsonDocument struct{ content }

func (jsonDocument) contentType() string { return "application/json" }

func (a *API) openapiJSON(*call, *none) (jsonDocument, error) {
	body, err := a.document().MarshalJSON()
	return jsonDocument{body}, err
}

type yamlDocument struct{ content }

func (yamlDocument) contentType() string { return "application/yaml" }

func (a *API) openapiYAML(*call, *none) (yamlDocument, error) {
	body, err := a.document().YAML()
	return yamlDocument{body}, err
}
