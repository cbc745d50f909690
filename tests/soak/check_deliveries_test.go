package soak

import (
	"net/http"
	"slices"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// delivery is what a worker knew of one lease. The server held that lease for it at least from
// the arrival of the job until the sending of the last report that it accepted. An outcome counts
// from when it was first sent, since the try that took effect may be one whose answer was lost.
type delivery struct {
	token       string
	number      int
	from, until time.Time
	outcome     string // the action that the worker tried to end it with
	outcomeSent time.Time
	accepted    bool
	refused     bool
}

func deliveriesIn(exchanges []Exchange) map[string][]*delivery {
	exchanges = slices.SortedFunc(slices.Values(exchanges), func(a, b Exchange) int { return a.Sent.Compare(b.Sent) })
	byJob := map[string][]*delivery{}
	find := func(job, token string) *delivery {
		for _, d := range byJob[job] {
			if d.token == token {
				return d
			}
		}
		byJob[job] = append(byJob[job], &delivery{token: token})
		return byJob[job][len(byJob[job])-1]
	}
	for _, ex := range exchanges {
		for _, lease := range ex.Leases {
			if d := find(lease.Job.ID, lease.Token); d.from.IsZero() {
				d.number, d.from = lease.Job.Delivery, ex.Ended
			}
		}
		for _, report := range ex.Reports {
			find(report.JobID, report.Token).note(report, ex.Sent)
		}
	}
	return byJob
}

func (d *delivery) note(report Report, sent time.Time) {
	accepted := report.Code/100 == 2
	if report.Action != "heartbeat" {
		if d.outcome == "" {
			d.outcome, d.outcomeSent = report.Action, sent
		}
		sent = d.outcomeSent
		d.accepted, d.refused = d.accepted || accepted, d.refused || report.Code == http.StatusConflict
	}
	if accepted && sent.After(d.until) {
		d.until = sent
	}
}

// checkEndings compares how each job ended with what its producer asked for and its workers said.
func (c *checker) checkEndings() {
	for id, j := range c.jobs {
		cancelAcknowledged, cancelTried := c.cancels[id]
		var right bool
		switch j.status {
		case queueflow.StatusCompleted:
			right = !j.Doomed && (j.result.Delivery == j.deliveries || j.Silent && j.result.Delivery == 0)
		case queueflow.StatusFailed:
			right = j.Doomed
		case queueflow.StatusCancelled:
			right = cancelTried || j.Dedupe == "debounce"
		default:
			continue
		}
		if j.status != queueflow.StatusCancelled {
			ranLast := func(d *delivery) bool { return d.number == j.deliveries }
			right = right && !cancelAcknowledged && j.retries == j.Failures && slices.ContainsFunc(c.deliveries[id], ranLast)
		}
		if letters := c.deadLetters[id]; !right || letters > 1 || (letters == 1) != (j.status == queueflow.StatusFailed) {
			c.breach(endsOnce, "job %+v has %d dead letters", j, letters)
		}
	}
}

func (c *checker) checkDeliveries() {
	for id, deliveries := range c.deliveries {
		j := c.jobs[id]
		if j == nil {
			c.breach(nothingLost, "job %s was delivered, and does not exist", id)
			continue
		}
		for _, d := range deliveries {
			recorded := j.outcomeOf(d.number)
			if d.accepted && d.outcome != "release" && string(recorded) != pastTense[d.outcome] {
				c.breach(noStaleReport, "%s of job %s was accepted for delivery %d, whose outcome is %q", d.outcome, id, d.number, recorded)
			}
			if d.refused && d.outcome != "release" && string(recorded) == pastTense[d.outcome] {
				c.breach(endsOnce, "%s of job %s was refused for delivery %d, yet it counted", d.outcome, id, d.number)
			}
			for _, other := range deliveries {
				if other.number > d.number && d.until.After(other.from) {
					c.breach(noStaleReport, "job %s took a report on delivery %d after delivery %d had begun", id, d.number, other.number)
				}
				if other != d && other.number == d.number && other.from.After(d.from) && d.outcome != "release" {
					c.breach(endsOnce, "job %s had two deliveries numbered %d", id, d.number)
				}
			}
		}
	}
}

var pastTense = map[string]string{"complete": "completed", "fail": "failed"}

func (j *row) outcomeOf(delivery int) queueflow.Outcome {
	for _, attempt := range j.history() {
		if attempt.Number == delivery && attempt.Outcome != queueflow.OutcomeReleased {
			return attempt.Outcome
		}
	}
	return ""
}

func (j *row) history() []queueflow.Attempt {
	if j.deliveries == 1 {
		return []queueflow.Attempt{{Number: 1, StartedAt: j.started, Outcome: queueflow.Outcome(j.status)}}
	}
	return j.attempts
}
