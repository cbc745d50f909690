package main

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/importer"
	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/job"
)

// jobFlags describe a job, whether it is created now or by a schedule.
type jobFlags struct {
	Payload  object   `placeholder:"JSON" help:"The handler's input: an object, or @FILE, or @- for standard input."`
	Queue    string   `placeholder:"NAME" help:"Default: the server's default queue."`
	Priority int32    `placeholder:"N" help:"Higher runs first. Write a negative one as --priority=-1."`
	Key      string   `help:"What the queue's per-key limits apply to."`
	Tag      []string `sep:"none" help:"A name to find the job by. Repeat it for more."`
	Metadata object   `placeholder:"JSON" help:"Your own annotations."`

	MaxRetries        *int               `placeholder:"N" help:"Deliveries after the first. Default: 3."`
	RetryDelaySecs    *int32             `placeholder:"SECS" help:"Default: 60."`
	RetryMaxDelaySecs *int32             `placeholder:"SECS" help:"Default: 3600."`
	RetryBackoff      *queueflow.Backoff `enum:"fixed,linear,exponential" placeholder:"KIND" help:"One of ${enum}. Default: exponential."`
	JitterFactor      *float64           `placeholder:"0..1" help:"Default: 0.1."`
	TimeoutSecs       int32              `placeholder:"SECS" help:"How long an attempt may take. Default: 300."`
	EnforceTimeout    bool               `help:"Have the server end an attempt that takes longer."`

	DedupeKey  string  `placeholder:"KEY" help:"Keep jobs with this key from piling up."`
	DedupeMode *string `enum:"unique,throttle,debounce" placeholder:"MODE" help:"One of ${enum}. Default: unique."`
	DedupeSecs float64 `placeholder:"SECS" help:"The period of a throttle or a debounce."`
}

func (f *jobFlags) spec(task string) queueflow.JobSpec {
	spec := queueflow.JobSpec{
		Task: task, Payload: f.Payload.value(), Queue: f.Queue, Priority: f.Priority, Key: f.Key, Tags: f.Tag,
		MaxRetries: f.MaxRetries, Backoff: orZero(f.RetryBackoff), Jitter: f.JitterFactor,
		Timeout: seconds(f.TimeoutSecs), EnforceTimeout: f.EnforceTimeout,
		Dedupe: queueflow.Dedupe{Key: f.DedupeKey, Mode: orZero(f.DedupeMode), Secs: f.DedupeSecs},
	}
	if f.RetryDelaySecs != nil {
		spec.RetryDelay = new(seconds(*f.RetryDelaySecs))
	}
	if f.RetryMaxDelaySecs != nil {
		spec.RetryMaxDelay = new(seconds(*f.RetryMaxDelaySecs))
	}
	if f.Metadata != nil {
		spec.Metadata = map[string]any{}
		for name, value := range job.Members(job.Object(f.Metadata)) {
			spec.Metadata[name] = value
		}
	}
	return spec
}

// Only the fields that shape the jobs are encoded: they are part of an import's identity.
type jobCreate struct {
	Task           string `placeholder:"NAME" help:"Tells the worker which handler to run. With --file, each line is then a payload."`
	Wait           bool   `json:"-" help:"Wait for the job to end, and show it."`
	File           string `json:"-" placeholder:"PATH" predictor:"file" help:"JSON Lines, a job on each; - is standard input."`
	Resume         string `json:"-" placeholder:"ID" help:"Finish an import that failed, although its file has been edited."`
	IdempotencyKey string `placeholder:"KEY" help:"A repeat with this key creates nothing. With --file, a new key makes a new import."`
	RunAt          future `placeholder:"TIME" help:"The earliest start: an RFC 3339 time, or a delay such as 90s."`
	StartBy        future `placeholder:"TIME" help:"Cancel the job if it has not started by then."`
	jobFlags       `group:"Job"`
}

func (*jobCreate) Help() string {
	return `Examples:

	queueflow job create --task greet --payload '{"name": "world"}' --wait
	queueflow job create --file jobs.jsonl
	queueflow job create --file payloads.jsonl --task resize --queue images

A file is checked in full before any job is created. Running the same import again creates only the jobs that are missing.`
}

func (c *jobCreate) Run(r *remote) error {
	spec := c.spec(c.Task)
	spec.RunAt, spec.StartBy = c.RunAt.at, c.StartBy.at
	switch {
	case c.File != "" && (c.Wait || c.Payload != nil):
		return usagef("--file cannot go with --wait or --payload")
	case c.File != "":
		return c.createFromFile(r, spec)
	case c.Resume != "":
		return usagef("--resume needs --file")
	case c.Task == "":
		return usagef("give --task or --file (see --help)")
	}
	spec.IdempotencyKey = c.IdempotencyKey
	created, err := r.Jobs.Submit(r, spec)
	if err != nil {
		return err
	}
	if created.Duplicate {
		output.Warn("No job was created: an earlier one holds the key.")
	}
	if !c.Wait {
		return r.Plain(created.ID, created)
	}
	if err := awaitJob(r, created.ID); err != nil {
		return fmt.Errorf("job %s: %w", created.ID, err)
	}
	return nil
}

func (c *jobCreate) createFromFile(r *remote, defaults queueflow.JobSpec) (err error) {
	im := importer.Import{Path: c.File, Payloads: c.Task != "", Resume: c.Resume}
	if im.Label, err = json.Marshal(c, json.OmitZeroStructFields(true)); err != nil {
		return usagef("%w", err)
	}
	if im.Defaults, err = defaults.JSON(); err != nil {
		return err
	}
	if none, _ := new(queueflow.JobSpec).JSON(); bytes.Equal(im.Defaults, none) {
		im.Defaults = nil
	}
	result, err := im.Run(r, r.Jobs)
	if err == nil && result.Jobs == 0 {
		output.Warn("The file holds no jobs.")
	} else if err == nil && result.Created == 0 {
		output.Warn("These jobs were all imported before, so none was created. To create them again, pass a new --idempotency-key.")
	}
	return r.Record(result, err)
}
