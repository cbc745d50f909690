package wire

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// schema is the part of JSON Schema that gives a reply its shape.
type schema struct {
	Ref                  string `json:"$ref"`
	Type                 any    // a name or a list of names
	Format               string
	Enum                 []any
	Items                *schema
	Required             []string
	Properties           map[string]*schema
	AdditionalProperties any
}

// anyValue matches the places in a reply where any JSON may stand, and so the
// only schemas that may have no type.
var anyValue = regexp.MustCompile(`\.when\b.*\.value$|^\$\.progress$`)

func (s *Spec) validate(schema *schema, value any, path string) error {
	if schema.Ref != "" {
		target, ok := s.Components.Schemas[refName(schema.Ref)]
		if !ok {
			return fmt.Errorf("%s: dangling reference %s", path, schema.Ref)
		}
		return s.validate(target, value, path)
	}
	if schema.Type == nil && anyValue.MatchString(path) {
		return nil
	}
	if !schema.allowsType(value) {
		return fmt.Errorf("%s: %s, want %v", path, typeOf(value), schema.Type)
	}
	switch value := value.(type) {
	case string:
		if schema.Enum != nil && !slices.Contains(schema.Enum, any(value)) {
			return fmt.Errorf("%s: %q is not one of %v", path, value, schema.Enum)
		}
		if _, err := time.Parse(time.RFC3339, value); schema.Format == "date-time" && err != nil {
			return fmt.Errorf("%s: not a time", path)
		}
	case []any:
		return s.validateItems(schema.Items, value, path)
	case map[string]any:
		return s.validateMembers(schema, value, path)
	}
	return nil
}

func (s *Spec) validateItems(schema *schema, items []any, path string) error {
	if schema == nil {
		return fmt.Errorf("%s: undocumented items", path)
	}
	for i, item := range items {
		if err := s.validate(schema, item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

// validateMembers takes a list of properties to be complete, whatever the
// schema allows beyond it: generated clients do the same.
func (s *Spec) validateMembers(schema *schema, members map[string]any, path string) error {
	for _, name := range schema.Required {
		if _, ok := members[name]; !ok {
			return fmt.Errorf("%s.%s: missing", path, name)
		}
	}
	if len(schema.Properties) == 0 && schema.AdditionalProperties != false {
		return nil
	}
	for name, member := range members {
		property, ok := schema.Properties[name]
		if !ok {
			return fmt.Errorf("%s.%s: undocumented", path, name)
		}
		if err := s.validate(property, member, path+"."+name); err != nil {
			return err
		}
	}
	return nil
}

// allowsType is false for a schema with no type, which documents nothing.
func (s *schema) allowsType(value any) bool {
	allowed, ok := s.Type.([]any)
	if !ok {
		allowed = []any{s.Type}
	}
	actual := typeOf(value)
	return slices.Contains(allowed, any(actual)) || actual == "integer" && slices.Contains(allowed, "number")
}

func typeOf(value any) string {
	switch value := value.(type) {
	case bool:
		return "boolean"
	case string:
		return "string"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	case json.Number:
		if strings.ContainsAny(string(value), ".eE") {
			return "number"
		}
		return "integer"
	}
	return "null"
}
