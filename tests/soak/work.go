package soak

// The queues, each named for what it exercises.
const (
	Bulk           = "bulk"
	Mixed          = "mixed"
	Flows          = "flows"
	Concurrency    = "concurrency"
	Rate           = "rate"
	KeyConcurrency = "key-concurrency"
	KeyRate        = "key-rate"
	FIFO           = "fifo"
)

// Queues lists them all.
var Queues = []string{Bulk, Mixed, Flows, Concurrency, Rate, KeyConcurrency, KeyRate, FIFO}

// Order is a job's payload: who it is, and what its handler is to do.
type Order struct {
	Ref      string `json:"ref,omitzero"` // the producer's own name for the job
	Dedupe   string `json:"dedupe,omitzero"`
	Millis   int    `json:"millis,omitzero"`   // how long each attempt takes
	Failures int    `json:"failures,omitzero"` // before a success
	Doomed   bool   `json:"doomed,omitzero"`   // to fail for good
	FollowUp bool   `json:"follow_up,omitzero"`
	Silent   bool   `json:"silent,omitzero"` // to return no result
	Item     int    `json:"item,omitzero"`   // in a fan-out
}

// FollowUpRef names the job that the order's completion creates.
func (o Order) FollowUpRef() string { return o.Ref + "/next" }

// Result is what a handler returns.
type Result struct {
	Delivery int   `json:"delivery"`
	Item     int   `json:"item,omitzero"`
	Items    []int `json:"items,omitzero"` // from a workflow's first step, and as its join got them back
}

// Items are what every workflow fans out over.
var Items = []int{1, 2, 3, 4, 5}
