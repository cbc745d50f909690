package api

import "github.com/go-json-experiment/json"

// Spec returns the OpenAPI document that a server would serve, in both forms.
func Spec() (asJSON, asYAML []byte, err error) {
	d := describe(new(API).routes())
	if asJSON, err = d.MarshalJSON(); err != nil {
		return nil, nil, err
	}
	asYAML, err = d.YAML()
	return asJSON, asYAML, err
}

// Decode reads JSON as a create route reads its body, and refuses it in the same words. whole is
// what to call the top-level value.
func Decode(text []byte, into any, whole string) error {
	return wordJSONError(json.Unmarshal(text, into, rejectUnknown), whole)
}
