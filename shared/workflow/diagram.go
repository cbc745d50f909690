package workflow

import (
	"fmt"
	"strings"
)

// mermaidKeywords cannot be the ids of nodes.
var mermaidKeywords = []string{"end", "graph", "flowchart", "subgraph", "style", "class", "classDef", "click", "linkStyle"}

// Diagram draws steps as a Mermaid graph.
func Diagram(steps []Step) string {
	var out strings.Builder
	out.WriteString("graph TD\n")
	ids := mermaidIDs(steps)
	for _, step := range steps {
		shape := `["%s"]`
		if step.FanOut != nil {
			shape = `{{"%s"}}`
		} else if step.Workflow != nil {
			shape = `[["%s"]]`
		}
		fmt.Fprintf(&out, "    %s"+shape+"\n", ids[step.Name], strings.ReplaceAll(step.Name, `"`, `'`))
	}
	for _, step := range steps {
		drawn := map[string]bool{}
		for _, upstream := range step.DependsOn {
			if !drawn[upstream] {
				fmt.Fprintf(&out, "    %s --> %s\n", ids[upstream], ids[step.Name])
			}
			drawn[upstream] = true
		}
	}
	return out.String()
}

// Each edge repeats its step's id, so beyond this the ids are numbers and not names.
const maxEdgeBytes = 1 << 20

func edgeBytes(steps []Step) (bytes int) {
	for _, step := range steps {
		bytes += len(step.Name) * len(step.DependsOn)
	}
	return bytes
}

func mermaidIDs(steps []Step) map[string]string {
	ids, uses := make(map[string]string, len(steps)), make(map[string]int, len(steps))
	for _, keyword := range mermaidKeywords {
		uses[keyword] = 1
	}
	dense := edgeBytes(steps) > maxEdgeBytes
	for i, step := range steps {
		if dense {
			ids[step.Name] = fmt.Sprint("n", i)
			continue
		}
		base := strings.Map(func(r rune) rune {
			if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
				return r
			}
			return '_'
		}, step.Name)
		if base[0] <= '9' {
			base = "n" + base
		}
		id := base
		for uses[id] > 0 {
			uses[base]++
			id = fmt.Sprintf("%s_%d", base, uses[base])
		}
		ids[step.Name], uses[id] = id, 1
	}
	return ids
}
