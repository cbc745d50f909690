package output

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/job"
)

const (
	maxCellRunes = 70
	// A table is held in memory until it is aligned, so a long one is aligned in parts.
	rowsPerPart = 1000
)

// Listing says how to show a list.
type Listing struct {
	Name    string   // the member that holds it, in JSON
	Columns []string // the items' members that a table shows
	// Footer, if set, is called after the last item. It returns an object whose members follow
	// the list in JSON, and a line to follow the table.
	Footer func() (members any, line string)
}

// Slice prints a list that is in memory.
func Slice[T any](p *Printer, listing Listing, items []T, err error) error {
	if err != nil {
		return err
	}
	return List(p, listing, func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	})
}

// List prints items as they arrive, so there may be any number.
func List[T any](p *Printer, listing Listing, items iter.Seq2[T, error]) error {
	if p.tables {
		return listTable(listing, items)
	}
	return listJSON(listing, items)
}

func listTable[T any](listing Listing, items iter.Seq2[T, error]) error {
	table, rows := newTable(), 0
	fmt.Fprintln(table, strings.ToUpper(strings.ReplaceAll(strings.Join(listing.Columns, "\t"), "_name", "")))
	for item, err := range items {
		cells, err := row(item, err, listing.Columns)
		if err != nil {
			return err
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
		if rows++; rows%rowsPerPart == 0 {
			table.Flush()
		}
	}
	if listing.Footer != nil {
		if _, line := listing.Footer(); line != "" {
			fmt.Fprintf(table, "\n%s\n", line)
		}
	}
	return table.Flush()
}

// listJSON gives each item a line.
func listJSON[T any](listing Listing, items iter.Seq2[T, error]) error {
	out := bufio.NewWriter(os.Stdout)
	fmt.Fprintf(out, "{%q: [", listing.Name)
	before, after := "\n  ", "]"
	for item, err := range items {
		text, err := encode(item, err)
		if err != nil {
			return err
		}
		fmt.Fprint(out, before, safeJSON(text))
		before, after = ",\n  ", "\n]"
	}
	fmt.Fprint(out, after)
	if listing.Footer != nil {
		members, _ := listing.Footer()
		footer, err := encode(members, nil)
		if err != nil {
			return err
		}
		for name, value := range job.Members(footer) {
			fmt.Fprintf(out, ", %q: %s", name, safeJSON(value))
		}
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

// Event prints one of a stream of objects, on a line of its own.
func (p *Printer) Event(value any, columns ...string) error {
	if !p.tables {
		return printJSON(value)
	}
	cells, err := row(value, nil, columns)
	if err == nil {
		_, err = io.WriteString(os.Stdout, strings.Join(cells, "  ")+"\n")
	}
	return err
}

func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

func encode(value any, err error) (jsontext.Value, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(value, job.Verbatim)
}

func row(item any, err error, columns []string) ([]string, error) {
	object, err := encode(item, err)
	if err != nil {
		return nil, err
	}
	members := maps.Collect(job.Members(object))
	cells := make([]string, len(columns))
	for i, name := range columns {
		cells[i] = cell(name, members[name])
		if runes := []rune(cells[i]); len(runes) > maxCellRunes && name != "detail" {
			cells[i] = string(runes[:maxCellRunes-1]) + "…"
		}
	}
	return cells, nil
}

// cell writes a member on one line, and a time in the reader's zone.
func cell(name string, value jsontext.Value) string {
	var text string
	var at time.Time
	switch isTime := name == "at" || strings.HasSuffix(name, "_at") || strings.HasSuffix(name, "until"); {
	case len(value) == 0:
		return "-"
	case isTime && json.Unmarshal(value, &at) == nil:
		return at.Local().Format(time.RFC3339)
	case json.Unmarshal(value, &text, job.Verbatim) == nil:
		return safeLine(text)
	default:
		return safeJSON(value)
	}
}
