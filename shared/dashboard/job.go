package dashboard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/job"
)

type jobPage struct {
	frame
	Job      job.Job
	Origin   origin
	Why      job.Explanation
	Attempts []job.Attempt // newest first
	Progress job.Any
	Letter   *job.DeadLetter
}

// origin is what QueueFlow itself has put in a job's metadata.
type origin struct {
	job.Extras
	ScheduleID, ReplayOf job.ID
}

func originOf(metadata job.Object) (o origin) {
	known := map[string]any{job.ReservedKey: &o.Extras, "cron_id": &o.ScheduleID, "replayed_from_job": &o.ReplayOf}
	for name, value := range job.Members(metadata) {
		if into, isKnown := known[name]; isKnown {
			_ = json.Unmarshal(value, into) // a user may have put anything there
		}
	}
	return o
}

func (v *visit) job() error {
	j, err := v.store.Job(v, v.Tenant, v.id())
	if err != nil {
		return err
	}
	history, historyErr := v.store.Attempts(v, v.Tenant, j.ID)
	why, whyErr := v.store.Explain(v, v.Tenant, j.ID)
	letter, letterErr := v.store.LetterOf(v, v.Tenant, j.ID)
	if err := cmp.Or(historyErr, whyErr, letterErr); err != nil {
		return err
	}
	slices.Reverse(history.Attempts)
	return v.show("job", j.Task, &jobPage{
		Job: j, Origin: originOf(j.Metadata), Why: why, Attempts: history.Attempts, Progress: history.Progress, Letter: letter,
	})
}

// Percent reads the progress if it is a percentage, or an object with percent, or with done and total.
func (p *jobPage) Percent() *int {
	var report struct {
		Percent *float64 `json:"percent"`
		Done    float64  `json:"done"`
		Total   float64  `json:"total"`
	}
	var into any = &report
	if p.Progress.Kind() == jsontext.KindNumber {
		into = &report.Percent
	}
	if json.Unmarshal(p.Progress.Value, into) != nil {
		return nil
	}
	if report.Percent == nil && report.Total > 0 {
		report.Percent = new(100 * report.Done / report.Total)
	}
	if report.Percent == nil {
		return nil
	}
	return new(int(min(max(*report.Percent, 0), 100)))
}

type newJobPage struct {
	frame
	Job    job.Job // to start from
	Origin origin
}

// newJob shows a form that is blank, or else like the job that the URL names.
func (v *visit) newJob() (err error) {
	p := &newJobPage{Job: job.Job{Queue: cmp.Or(v.field("queue"), v.api.DefaultQueue), Payload: job.Empty, Metadata: job.Empty, Config: job.DefaultConfig}}
	if like := v.field("like"); like != "" {
		if p.Job, err = v.store.Job(v, v.Tenant, job.ParseID(like)); err != nil {
			return err
		}
	}
	p.Origin = originOf(p.Job.Metadata)
	return v.show("new-job", "New job", p)
}

func (v *visit) createJob() error {
	payload, payloadErr := v.document("payload")
	runAt, err := v.later("delay_secs")
	if err = cmp.Or(payloadErr, err); err != nil {
		return err
	}
	var tags []string
	for tag := range strings.SplitSeq(v.field("tags"), ",") {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return v.spawn("POST /jobs", job.Encode(object{
		"task_name": v.field("task_name"), "payload": payload, "run_at": runAt, "tags": tags, "idempotency_key": v.text("idempotency_key"),
		"config": object{
			"queue": v.text("queue"), "key": v.text("key"), "priority": v.number("priority"),
			"max_retries": v.number("max_retries"), "timeout_secs": v.number("timeout_secs"),
		},
	}), "The job is created.")
}
