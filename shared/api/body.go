package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

const maxRequestBytes = 2 << 20

var (
	ignoreUnknown = job.Verbatim
	rejectUnknown = json.JoinOptions(job.Verbatim, json.RejectUnknownMembers(true))

	errTooLarge = fault.New(fault.TooLarge, "the request body is over the limit of %d bytes (2 MiB)", maxRequestBytes)
)

// decodeBody reads the body as JSON, whatever its Content-Type says.
func decodeBody(c *call, into any, opts json.Options) error {
	if c.r.ContentLength > maxRequestBytes {
		return errTooLarge
	}
	buffer := borrowBuffer()
	defer returnBuffer(buffer)
	if err := readBody(c, buffer); err != nil {
		return err
	}
	body := bytes.TrimSpace(bytes.TrimPrefix(buffer.Bytes(), []byte("\uFEFF")))
	c.bodyBytes = len(body)
	switch {
	case len(body) == 0 && isOptional(into):
		return nil
	case len(body) == 0:
		return fault.Invalidf("the request body is empty; send a JSON object")
	case string(body) == "null": // which would otherwise read as a filter that matches everything
		return fault.Invalidf("the request body must be a JSON object")
	}
	return wordJSONError(json.Unmarshal(body, into, opts), "the request body")
}

func readBody(c *call, buffer *bytes.Buffer) error {
	body := http.MaxBytesReader(c.w, c.r.Body, maxRequestBytes)
	_, err := buffer.ReadFrom(io.LimitReader(body, smallBytes))
	if err == nil && buffer.Len() == smallBytes {
		if c.r.ContentLength < 0 { // so MakeRoom could not know
			if err := c.reserveBody(c, maxRequestBytes); err != nil {
				return err
			}
		}
		_, err = buffer.ReadFrom(body)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errTooLarge
	} else if err != nil {
		return fault.Invalidf("the request body was cut short")
	}
	return nil
}

// isOptional reports whether a request may leave out a body of this type.
func isOptional(body any) bool {
	switch body.(type) {
	case *job.Object, interface{ mayBeAbsent() }:
		return true
	default:
		return false
	}
}

// alone is a list item whose faults do not fail the rest of the request.
type alone[T any] struct {
	value T
	err   error
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (a *alone[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	raw, err := decoder.ReadValue()
	if err == nil {
		a.err = wordJSONError(json.Unmarshal(raw, &a.value, decoder.Options()), "the item")
	}
	return err
}
