package api

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/job"
)

// Every job passes through an exchange reply, and encoding it by reflection took a third of the
// server's time. A test holds this encoder to the same bytes.

func (r *exchangeReply) appendJSON(out []byte) []byte {
	b := append(jsonText(out), `{"reports":[`...)
	for i := range r.Reports {
		report := &r.Reports[i]
		b = b.comma(i).text(`{"job_id":`, report.JobID).integer(`,"code":`, int32(report.Code)).
			textIfSet(`,"status":`, string(report.Status)).textIfSet(`,"error":`, report.Error).raw(`}`, nil)
	}
	b = append(b, `],"jobs":[`...)
	for i := range r.Jobs {
		b = b.comma(i).job(`{"job":`, &r.Jobs[i].Job).id(`,"lease_token":`, r.Jobs[i].Token).raw(`}`, nil)
	}
	return append(b, `]}`...)
}

// jsonText is JSON being written. Each method appends a literal prefix, then a value.
type jsonText []byte

func (b jsonText) job(prefix string, j *job.Job) jsonText {
	b = b.raw(prefix, nil).id(`{"id":`, j.ID).text(`,"queue_name":`, j.Queue).text(`,"task_name":`, j.Task).
		raw(`,"payload":`, j.Payload).config(`,"config":`, &j.Config).text(`,"status":`, string(j.Status)).
		time(`,"created_at":`, j.CreatedAt).time(`,"scheduled_at":`, j.ScheduledAt).
		timeIfSet(`,"started_at":`, j.StartedAt).timeIfSet(`,"completed_at":`, j.CompletedAt).
		integer(`,"delivery_count":`, j.DeliveryCount).integer(`,"retry_count":`, j.RetryCount)
	if j.Error != nil {
		b = b.text(`,"error_message":`, *j.Error)
	}
	if b = b.timeIfSet(`,"next_retry_at":`, j.NextRetryAt); j.WorkflowID != (job.ID{}) {
		b = b.id(`,"workflow_id":`, j.WorkflowID)
	}
	if b = b.textIfSet(`,"workflow_step_id":`, j.StepName); j.Result != nil {
		b = b.raw(`,"result":`, j.Result)
	}
	return b.raw(`,"metadata":`, j.Metadata).textIfSet(`,"tenant_id":`, j.Tenant).
		textIfSet(`,"idempotency_key":`, j.IdempotencyKey).raw(`}`, nil)
}

func (b jsonText) config(prefix string, c *job.Config) jsonText {
	b = b.raw(prefix, nil).integer(`{"max_retries":`, c.MaxRetries).integer(`,"retry_delay_secs":`, c.RetryDelaySecs).
		integer(`,"retry_max_delay_secs":`, c.RetryMaxDelaySecs).text(`,"retry_backoff":`, c.RetryBackoff)
	b = jsontext.AppendFloat(b.raw(`,"jitter_factor":`, nil), c.JitterFactor, 64)
	return b.integer(`,"timeout_secs":`, c.TimeoutSecs).integer(`,"priority":`, c.Priority).raw(`}`, nil)
}

func (b jsonText) raw(prefix string, value []byte) jsonText {
	return append(append(b, prefix...), value...)
}

func (b jsonText) comma(i int) jsonText {
	if i == 0 {
		return b
	}
	return append(b, ',')
}

func (b jsonText) text(prefix, s string) jsonText {
	b, _ = jsontext.AppendQuote(append(b, prefix...), s) // bad bytes become U+FFFD
	return b
}

func (b jsonText) textIfSet(prefix, s string) jsonText {
	if s == "" {
		return b
	}
	return b.text(prefix, s)
}

func (b jsonText) integer(prefix string, n int32) jsonText {
	return strconv.AppendInt(append(b, prefix...), int64(n), 10)
}

func (b jsonText) id(prefix string, id job.ID) jsonText {
	b, _ = id.AppendText(append(append(b, prefix...), '"'))
	return append(b, '"')
}

func (b jsonText) time(prefix string, t time.Time) jsonText {
	return append(t.AppendFormat(append(append(b, prefix...), '"'), time.RFC3339Nano), '"')
}

func (b jsonText) timeIfSet(prefix string, t time.Time) jsonText {
	if t.IsZero() {
		return b
	}
	return b.time(prefix, t)
}
