package emulator

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/aws/aws-lambda-go/events"
)

// MaxPayload is Lambda's limit on an event and on a buffered reply, in bytes of JSON.
const MaxPayload = 6 << 20

// ServeHTTP is the function's URL. An invocation runs on when its caller has gone.
func (f *Function) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	event, err := Event(r)
	switch {
	case err != nil:
		refuse(w, http.StatusBadRequest, err)
		return
	case len(event) > MaxPayload:
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Errorf("the request must be smaller than %d bytes", MaxPayload))
		return
	case f.config.Streams:
		err = f.serveStreamed(w, event)
	default:
		err = f.serveBuffered(w, event)
	}
	if err != nil {
		refuse(w, http.StatusBadGateway, err)
	}
}

func (f *Function) serveBuffered(w http.ResponseWriter, event []byte) error {
	payload, err := f.Invoke(event)
	if err != nil {
		return err
	}
	if len(payload) > MaxPayload {
		return fmt.Errorf("the reply has %d bytes, and may have %d", len(payload), MaxPayload)
	}
	var reply events.LambdaFunctionURLResponse
	if err := json.Unmarshal(payload, &reply); err != nil {
		return err
	}
	body := []byte(reply.Body)
	if reply.IsBase64Encoded {
		if body, err = base64.StdEncoding.DecodeString(reply.Body); err != nil {
			return err
		}
	}
	writeHead(w, reply)
	_, _ = w.Write(body) // The caller may have gone.
	return nil
}

func (f *Function) serveStreamed(w http.ResponseWriter, event []byte) error {
	stream := bufio.NewReader(f.Stream(event))
	defer func() { _, _ = io.Copy(io.Discard, stream) }()
	head, err := readPrelude(stream)
	if err != nil {
		return err
	}
	writeHead(w, head)
	if _, err := io.Copy(flushing{w}, stream); err != nil {
		panic(http.ErrAbortHandler) // A broken stream must not seem to have ended.
	}
	return nil
}

// readPrelude reads the start of a streamed reply: JSON, then eight NUL bytes.
func readPrelude(stream *bufio.Reader) (head events.LambdaFunctionURLResponse, err error) {
	prelude, err := stream.ReadBytes(0)
	if err == nil {
		_, err = stream.Discard(7)
	}
	if err == nil {
		err = json.Unmarshal(prelude[:len(prelude)-1], &head)
	}
	return head, err
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	return n, err
}

func writeHead(w http.ResponseWriter, reply events.LambdaFunctionURLResponse) {
	for name, value := range reply.Headers {
		if strings.EqualFold(name, "WWW-Authenticate") {
			name = "X-Amzn-Remapped-" + name
		}
		w.Header().Set(name, value)
	}
	w.Header()["Set-Cookie"] = reply.Cookies
	w.WriteHeader(reply.StatusCode)
}

// refuse answers for Lambda itself, so not with the API's error body.
func refuse(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"Message": err.Error()})
}
