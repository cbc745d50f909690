package queueflow

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// encodeResult turns any value into the JSON object that a result must be. The
// empty object is nil, as it need not be sent.
func encodeResult(result any) ([]byte, error) {
	encoded, err := json.Marshal(result, valueJSON)
	if err != nil {
		return nil, invalidf("the result cannot be encoded: %w", err)
	}
	switch {
	case string(encoded) == "null", string(encoded) == "{}":
		encoded = nil
	case encoded[0] != '{':
		encoded = fmt.Appendf(nil, `{"value":%s}`, encoded)
	}
	if len(encoded) > maxResultBytes {
		return nil, invalidf("the result is %d bytes, over the limit of 1 MiB", len(encoded))
	}
	return encoded, nil
}

// decodeResult undoes encodeResult. Nothing marks a wrapped value, so an object
// counts as one only if it has that shape and does not fit T as it is.
func decodeResult[T any](stored []byte) (T, error) {
	var direct, unwrapped T
	misfit := json.Unmarshal(stored, &direct, valueJSON)
	if misfit == nil {
		return direct, nil
	}
	var wrapper struct {
		Value jsontext.Value `json:"value"`
	}
	if json.Unmarshal(stored, &wrapper, wireJSON, json.RejectUnknownMembers(true)) != nil {
		return unwrapped, misfit
	}
	if wrapper.Value == nil {
		return unwrapped, nil // the handler returned nil
	}
	err := json.Unmarshal(wrapper.Value, &unwrapped, valueJSON)
	return unwrapped, err
}
