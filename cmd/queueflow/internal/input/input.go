// Package input reads the files that people hand to commands.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/queueflow/queueflow/shared/job"
)

// maxDocumentBytes leaves room for the indentation and comments around a request of 2 MiB.
const maxDocumentBytes = 8 << 20

// Error is a fault in a file.
type Error struct {
	Path string
	Line int // 0 if unknown
	Err  error
}

func (e *Error) Error() string {
	place := e.Path
	if place == "-" {
		place = "standard input"
	}
	if e.Line > 0 {
		place += fmt.Sprintf(", line %d", e.Line)
	}
	return place + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Open opens a file, or for "-" standard input.
func Open(path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, &Error{Path: path, Err: errors.Unwrap(err)}
	}
	return file, nil
}

// Text converts to UTF-8 whatever a byte order mark announces, and drops the mark.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

func readText(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(Text(file), maxDocumentBytes+1))
	switch {
	case err != nil:
	case len(text) > maxDocumentBytes:
		err = fmt.Errorf("the file is over the limit of %d MiB", maxDocumentBytes>>20)
	case len(bytes.TrimSpace(text)) == 0:
		err = errors.New("the file is empty")
	default:
		return text, nil
	}
	return nil, &Error{Path: path, Err: err}
}

// ReadJSON reads a file that holds one JSON value.
func ReadJSON(path string) (jsontext.Value, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return compactFile(path, text)
}

func compactFile(path string, text []byte) (jsontext.Value, error) {
	value, offset, err := Compact(nil, text)
	if err != nil {
		return nil, &Error{path, 1 + bytes.Count(text[:offset], []byte("\n")), err}
	}
	return value, nil
}

// Compact appends a JSON value to dst without its white space, or says where it goes wrong.
func Compact(dst, text []byte) (value jsontext.Value, offset int, err error) {
	if !utf8.Valid(text) {
		return nil, bytes.IndexRune(text, utf8.RuneError), errors.New("not valid UTF-8; save the text as UTF-8")
	}
	value, err = jsontext.AppendFormat(dst, text, job.Verbatim)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, int(syntax.ByteOffset), fmt.Errorf("not valid JSON: %w", syntax.Err)
	}
	return value, 0, err
}
