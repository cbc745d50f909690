package queueflow

import "bytes"

// replyScanner is the fast way to decode an [ExchangeReply], which would
// otherwise be half of a busy worker's own work. It knows the members that every
// job has, and that a job mostly resembles the one before it.
type replyScanner struct {
	scanner
	previous  *Job
	rawConfig []byte // what config was decoded from
	config    JobConfig
}

// scan fills in the reply from data, or reports false and leaves it alone.
func (r *ExchangeReply) scan(data []byte) bool {
	s := replyScanner{scanner: scanner{rest: bytes.TrimSpace(data)}, previous: new(Job)}
	var reply ExchangeReply
	for name := range s.members() {
		switch string(name) {
		case "reports":
			reply.Receipts = s.receipts()
		case "jobs":
			reply.Leases = s.leases()
		default:
			s.raw()
		}
	}
	if s.gaveUp || len(s.rest) > 0 {
		return false
	}
	*r = reply
	return true
}

func (s *replyScanner) receipts() []Receipt {
	receipts := []Receipt{}
	for range s.items('[', ']') {
		receipts = append(receipts, Receipt{})
		receipt := &receipts[len(receipts)-1]
		for name := range s.members() {
			switch string(name) {
			case "job_id":
				s.raw()
			case "code":
				receipt.Code = s.integer()
			default:
				s.otherMember(name, receipt)
			}
		}
	}
	return receipts
}

func (s *replyScanner) leases() []*Lease {
	leases := []*Lease{}
	for range s.items('[', ']') {
		lease := new(Lease)
		for name := range s.members() {
			switch string(name) {
			case "job":
				s.job(&lease.Job)
			case "lease_token":
				lease.Token = s.text("")
			default:
				s.otherMember(name, lease)
			}
		}
		leases = append(leases, lease)
	}
	return leases
}

func (s *replyScanner) job(job *Job) {
	for name := range s.members() {
		switch string(name) {
		case "id":
			job.ID = s.text("")
		case "queue_name":
			job.Queue = s.text(s.previous.Queue)
		case "task_name":
			job.Task = s.text(s.previous.Task)
		case "tenant_id":
			job.Tenant = s.text(s.previous.Tenant)
		case "workflow_id":
			job.WorkflowID = s.text(s.previous.WorkflowID)
		case "workflow_step_id":
			job.WorkflowStep = s.text(s.previous.WorkflowStep)
		case "status":
			job.Status = Status(s.text(string(StatusRunning)))
		case "payload":
			job.Payload = bytes.Clone(s.raw())
		case "metadata":
			job.Metadata = bytes.Clone(s.raw())
		case "config":
			job.Config = s.jobConfig()
		case "created_at":
			job.CreatedAt = s.instant()
		case "scheduled_at":
			job.ScheduledAt = s.instant()
		case "started_at":
			job.StartedAt = s.instant()
		case "delivery_count":
			job.DeliveryCount = s.integer()
		case "retry_count":
			job.RetryCount = s.integer()
		default:
			s.otherMember(name, job)
		}
	}
	s.previous = job
}

func (s *replyScanner) jobConfig() JobConfig {
	if len(s.rawConfig) > 0 && bytes.HasPrefix(s.rest, s.rawConfig) {
		s.advance(len(s.rawConfig))
		return s.config
	}
	var config JobConfig
	s.rawConfig = s.raw()
	s.decode(s.rawConfig, &config)
	s.config = config
	return config
}
