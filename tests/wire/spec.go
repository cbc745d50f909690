package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Spec is an OpenAPI 3.1 document, as far as it describes replies.
type Spec struct {
	OpenAPI    string
	Paths      map[string]map[string]Operation // by path, then by lower-case method
	Components struct {
		Schemas   map[string]*schema
		Responses map[string]*response
	}
}

// Operation is one method on one path.
type Operation struct {
	Responses map[string]*response
}

type response struct {
	Ref     string `json:"$ref"`
	Content map[string]struct{ Schema *schema }
}

// FetchSpec fetches the server's description of itself.
func (c Client) FetchSpec() (*Spec, error) {
	document, err := c.Send(http.MethodGet, "/openapi.json", nil).Value()
	if err != nil {
		return nil, err
	}
	spec := new(Spec)
	return spec, json.Unmarshal([]byte(document), spec)
}

// Check reports whether the document allows resp as the reply to a request.
func (s *Spec) Check(method, target string, resp Response) error {
	if err := s.check(method, target, resp); err != nil {
		return fmt.Errorf("status %d against the OpenAPI document: %w, in %.500s", resp.Status, err, resp.Body)
	}
	return nil
}

func (s *Spec) check(method, target string, resp Response) error {
	path, _, _ := strings.Cut(target, "?")
	operation, ok := s.Paths[s.template(path)][strings.ToLower(method)]
	if !ok {
		if resp.Status < http.StatusBadRequest {
			return errors.New("undocumented route")
		}
		return nil
	}

	status := strconv.Itoa(resp.Status)
	documented := cmp.Or(operation.Responses[status], operation.Responses[status[:1]+"XX"])
	if resp.Status >= http.StatusBadRequest {
		documented = cmp.Or(documented, operation.Responses["default"])
	}
	if documented != nil && documented.Ref != "" {
		documented = s.Components.Responses[refName(documented.Ref)]
	}
	if documented == nil {
		return errors.New("undocumented status")
	}
	if len(documented.Content) == 0 && len(resp.Body) == 0 {
		return nil
	}
	return s.checkBody(documented.Content[resp.MediaType()].Schema, resp)
}

func (s *Spec) checkBody(schema *schema, resp Response) error {
	if schema == nil {
		return fmt.Errorf("no schema for %q", resp.MediaType())
	}
	content, err := resp.json()
	if err != nil {
		return err
	}
	dec := json.NewDecoder(bytes.NewReader(content))
	dec.UseNumber()
	var value any
	if err := dec.Decode(&value); err != nil {
		return err
	}
	return s.validate(schema, value, "$")
}

// template returns the documented path that matches path with the fewest
// parameters, so that /jobs/batch is not taken for /jobs/{id}.
func (s *Spec) template(path string) (best string) {
	for template := range s.Paths {
		matches := slices.EqualFunc(strings.Split(template, "/"), strings.Split(path, "/"), func(want, got string) bool {
			return want == got || strings.HasPrefix(want, "{")
		})
		if matches && (best == "" || strings.Count(template, "{") < strings.Count(best, "{")) {
			best = template
		}
	}
	return best
}

func refName(ref string) string { return ref[strings.LastIndex(ref, "/")+1:] }
