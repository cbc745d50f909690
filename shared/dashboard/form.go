package dashboard

import (
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// A form becomes a request's body unchecked, for the API to judge. A blank field is null, which it reads as absent.
type object = map[string]any

func (v *visit) text(name string) any {
	if v.field(name) == "" {
		return nil
	}
	return v.field(name)
}

func (v *visit) number(name string) any {
	if n, err := strconv.ParseFloat(v.field(name), 64); err == nil && !math.IsInf(n, 0) && !math.IsNaN(n) {
		return n
	}
	return v.text(name)
}

// later reads a number of seconds as the time that many from now.
func (v *visit) later(name string) (*time.Time, error) {
	if v.field(name) == "" {
		return nil, nil
	}
	secs, isNumber := v.number(name).(float64)
	if !isNumber {
		return nil, fault.Invalidf("%s must be a number of seconds", name)
	}
	return new(time.Now().Add(time.Duration(secs * float64(time.Second)))), job.CheckRange(name, &secs, 0, job.MaxDelaySecs)
}

// document reads JSON as it was typed, so that its big numbers survive.
func (v *visit) document(name string) (document jsontext.Value, err error) {
	if v.field(name) == "" {
		return job.Empty, nil
	}
	if err := json.Unmarshal([]byte(v.field(name)), &document, job.Verbatim); err != nil {
		return nil, fault.Invalidf("%s is not valid JSON (%v)", name, err)
	}
	return document, nil
}
