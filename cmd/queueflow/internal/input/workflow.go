package input

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// Workflow is a workflow's definition, and the file that it came from.
type Workflow struct {
	JSON jsontext.Value
	path string
	text []byte
}

// ReadWorkflow reads a file as JSON if its name says so or it starts with a brace, and otherwise as YAML.
func ReadWorkflow(path string) (*Workflow, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	convert := convertYAML
	if filepath.Ext(path) == ".json" || bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		convert = compactFile
	}
	definition, err := convert(path, text)
	return &Workflow{definition, path, text}, err
}

// A refusal leads to its cause by steps' names and then by a field's path, as in
// "step 'outer': step 'inner': config.max_retries must be ..." or "steps[2].depends is not ...".
var (
	refusalKind = regexp.MustCompile(`^(validation error: |invalid workflow: |duplicate step name: )*`)
	namedStep   = regexp.MustCompile(`^step '(.*?)'(?:: | )`)
	fieldPath   = regexp.MustCompile(`^\S*`)
	pathPart    = regexp.MustCompile(`[^.\[\]:]+`)
)

// Blame adds to the server's refusal the line that its message is about.
func (w *Workflow) Blame(err error, message string) error {
	var document yaml.Node // JSON is YAML too
	if yaml.Unmarshal(w.text, &document) != nil || len(document.Content) == 0 {
		return &Error{Path: w.path, Err: err}
	}
	line, node := 0, document.Content[0]
	message = refusalKind.ReplaceAllString(message, "")
	for {
		match := namedStep.FindStringSubmatch(message)
		if match == nil {
			break
		}
		if inner, _ := child(node, "workflow"); line > 0 && inner != nil {
			node = inner
		}
		if node = stepNamed(node, match[1]); node == nil {
			return &Error{w.path, line, err}
		}
		line, message = node.Line, message[len(match[0]):]
	}
	for _, part := range pathPart.FindAllString(fieldPath.FindString(message), -1) {
		next, at := child(node, part)
		if next == nil {
			break
		}
		node, line = next, at
	}
	return &Error{w.path, line, err}
}

// stepNamed returns the last step with the name, since a duplicate is the later one's fault.
func stepNamed(workflow *yaml.Node, name string) (found *yaml.Node) {
	if steps, _ := child(workflow, "steps"); steps != nil {
		for _, step := range steps.Content {
			if own, _ := child(step, "name"); own != nil && own.Value == name {
				found = step
			}
		}
	}
	return found
}

// child returns a mapping's member or a sequence's item, and the line on which it starts.
func child(node *yaml.Node, name string) (*yaml.Node, int) {
	for i, item := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode && strconv.Itoa(i) == name:
			return item, item.Line
		case node.Kind == yaml.MappingNode && i%2 == 0 && item.Value == name:
			return node.Content[i+1], item.Line
		}
	}
	return nil, 0
}
