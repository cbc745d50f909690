package soak

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/go-json-experiment/json"
)

// Exchange is one call that a worker made, as the worker saw it.
type Exchange struct {
	Sent, Ended time.Time
	Reports     []Report `json:"reports"`
	Leases      []Lease  `json:"jobs"`
}

// Report is something that a worker said about a job.
type Report struct {
	JobID  string `json:"job_id"`
	Token  string `json:"lease_token"`
	Action string `json:"action"`
	Code   int    `json:"code"` // 0 if no answer came
}

// Lease is a job that a worker was given.
type Lease struct {
	Job struct {
		ID       string `json:"id"`
		Delivery int    `json:"delivery_count"`
	} `json:"job"`
	Token string `json:"lease_token"`
}

// Journal is a worker's HTTP transport. It appends each exchange to a file before the worker
// hears the answer, so a worker that is killed has acted on nothing that it did not record.
type Journal struct {
	File *os.File
	Next http.RoundTripper
}

// RoundTrip makes and records one exchange.
func (j Journal) RoundTrip(request *http.Request) (*http.Response, error) {
	exchange := Exchange{Sent: time.Now()}
	body, _ := request.GetBody() // the SDK sends bytes, which can always be read again
	if err := json.UnmarshalRead(body, &exchange); err != nil {
		panic(err)
	}
	response, err := j.Next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusOK {
		if err = exchange.note(response); err != nil {
			response = nil
		}
	}
	if exchange.Ended = time.Now(); len(exchange.Reports)+len(exchange.Leases) > 0 {
		line, _ := json.Marshal(&exchange)
		if _, err := j.File.Write(append(line, '\n')); err != nil {
			panic(err)
		}
	}
	return response, err
}

func (e *Exchange) note(response *http.Response) error {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	var reply Exchange
	if err := json.Unmarshal(body, &reply); err != nil {
		return err
	}
	for i, receipt := range reply.Reports {
		e.Reports[i].Code = receipt.Code
	}
	e.Leases = reply.Leases
	return nil
}

// ReadJournal returns a file's exchanges, without a last line that a kill cut short.
func ReadJournal(path string) (exchanges []Exchange, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(content[:bytes.LastIndexByte(content, '\n')+1]) {
		var exchange Exchange
		if err := json.Unmarshal(line, &exchange); err != nil {
			return nil, err
		}
		exchanges = append(exchanges, exchange)
	}
	return exchanges, nil
}
