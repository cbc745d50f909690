// Package output prints answers: as tables for people, and as JSON for programs.
package output

import (
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"github.com/queueflow/queueflow/shared/job"
)

// Format is the user's choice of output.
type Format string

// The formats. Auto is tables on a terminal, and otherwise JSON.
const (
	Auto  Format = "auto"
	JSON  Format = "json"
	Table Format = "table"
)

// Printer writes to standard output.
type Printer struct {
	format Format
	tables bool
}

// New returns a Printer.
func New(format Format) *Printer {
	return &Printer{format, format == Table || format == Auto && IsTerminal(os.Stdout)}
}

// IsTerminal reports whether a person is reading the file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Tables reports whether the output is for people.
func (p *Printer) Tables() bool { return p.tables }

// Record prints one object. Like the other methods that take an error, it wraps a call and
// prints nothing if that failed.
func (p *Printer) Record(value any, err error) error {
	if err != nil {
		return err
	}
	if !p.tables {
		return printJSON(value, jsontext.WithIndent("  "))
	}
	object, err := json.Marshal(value, job.Verbatim)
	if err != nil {
		return err
	}
	table := newTable()
	for name, member := range job.Members(object) {
		fmt.Fprintf(table, "%s\t%s\n", name, cell(name, member))
	}
	return table.Flush()
}

// Plain prints text that is as useful in a pipe as it stands, such as a new id. Only a user who
// asked for JSON gets the object.
func (p *Printer) Plain(text string, object any) error {
	if p.format == JSON {
		return p.Record(object, nil)
	}
	return printText(text)
}

// Field is Plain for an object of one member.
func (p *Printer) Field(name, text string, err error) error {
	if err != nil {
		return err
	}
	return p.Plain(text, map[string]string{name: text})
}

// Tell prints a sentence for people, and nothing for programs.
func (p *Printer) Tell(err error, format string, args ...any) error {
	if err != nil || !p.tables {
		return err
	}
	return printText(fmt.Sprintf(format, args...))
}

// Warn writes a line to standard error.
func Warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, safeText(fmt.Sprintf(format, args...)))
}

func printText(text string) error {
	_, err := fmt.Println(safeText(text))
	return err
}

func printJSON(value any, opts ...json.Options) error {
	text, err := json.Marshal(value, append(opts, job.Verbatim)...)
	if err == nil {
		_, err = io.WriteString(os.Stdout, safeJSON(text)+"\n")
	}
	return err
}
