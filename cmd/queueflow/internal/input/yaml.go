package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

func convertYAML(path string, text []byte) (jsontext.Value, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, &Error{Path: path, Err: errors.New("the file is empty")}
	} else if err != nil {
		return nil, &Error{Path: path, Err: err}
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return nil, &Error{path, second.Line, errors.New("a second YAML document begins; a file holds one workflow")}
	}
	if odd := keepAsTyped(&document); odd != nil {
		return nil, &Error{path, odd.Line, fmt.Errorf("%s would not reach JSON unchanged; quote it, or write a plain number", odd.Value)}
	}
	var value any
	if err := document.Decode(&value); err != nil {
		return nil, &Error{Path: path, Err: err}
	}
	converted, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return nil, &Error{Path: path, Err: err}
	}
	return converted, nil
}

// keepAsTyped makes text of keys and dates. It returns the first number that YAML would alter
// unasked: it reads the postcode 01234 as octal, and rounds a very long id.
func keepAsTyped(node *yaml.Node) (odd *yaml.Node) {
	for i, item := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && item.Kind == yaml.ScalarNode
		if isKey && item.Tag != "!!merge" || item.Tag == "!!timestamp" {
			item.Tag = "!!str"
		}
		isNumber := item.Tag == "!!int" || item.Tag == "!!float"
		isRounded := item.Tag == "!!float" && item.Style == 0 && !strings.ContainsAny(item.Value, ".eE")
		if isNumber && !jsontext.Value(item.Value).IsValid() || isRounded {
			return item
		}
		if odd = keepAsTyped(item); odd != nil {
			return odd
		}
	}
	return nil
}
