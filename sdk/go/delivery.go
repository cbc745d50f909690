package queueflow

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"
)

// heartbeatInterval leaves room for one heartbeat to go missing.
func (w *Worker) heartbeatInterval() time.Duration {
	return w.opts.LeaseTerm / 3
}

// patience is how long a poll waits for work, and how much longer any claim may
// take before we ask what became of it. Twice that is still within the term of
// a lease whose reply vanished without a trace.
func (w *Worker) patience() time.Duration {
	return min(max(w.heartbeatInterval().Truncate(time.Second), time.Second), longPoll)
}

// deliver sends an exchange until it is answered or ctx ends. When interrupt
// ends, a claim stops waiting for work and returns whatever it already took.
func (w *Worker) deliver(ctx, interrupt context.Context, ex Exchange) (ExchangeReply, error) {
	reply, err := w.insist(ctx, interrupt, ex)
	if !errors.Is(err, ErrInvalid) || len(ex.Reports) == 0 {
		return reply, err
	}

	// The request was refused whole, by a proxy's size limit perhaps. Halving finds the report at fault.
	if len(ex.Reports) == 1 {
		return ExchangeReply{Receipts: []Receipt{{Code: http.StatusBadRequest, Error: err.Error()}}}, nil
	}
	for half := range slices.Chunk(ex.Reports, (len(ex.Reports)+1)/2) {
		part, err := w.deliver(ctx, interrupt, Exchange{Reports: half})
		if err != nil {
			return ExchangeReply{}, err
		}
		reply.Receipts = append(reply.Receipts, part.Receipts...)
	}
	return reply, nil
}

func (w *Worker) insist(ctx, interrupt context.Context, ex Exchange) (ExchangeReply, error) {
	if ex.MaxJobs > 0 {
		claiming, cancel := context.WithTimeout(interrupt, ex.Wait+w.patience())
		reply, err := w.leases.exchangeOnce(claiming, w.queue, ex)
		cancel()
		if isAnswer(err) {
			return reply, err
		}
		ex.Resend, ex.Wait = true, 0
		// Without a pause, a server that fails claims but answers resends would be hammered.
		if interrupt.Err() == nil {
			w.log.Warn("queueflow: claim failed", "error", err)
			_ = sleep(interrupt, retryPause(0, err, w.maxPause()))
		}
	}

	for failures := 0; ; failures++ {
		reply, err := w.leases.exchangeOnce(ctx, w.queue, ex)
		if isAnswer(err) || ctx.Err() != nil {
			return reply, err
		}
		if failures%60 == 0 {
			w.log.Warn("queueflow: no answer from the server, still trying", "error", err)
		}
		if err := sleep(ctx, retryPause(failures, err, w.maxPause())); err != nil {
			return ExchangeReply{}, err
		}
	}
}

// maxPause is well within the one term of grace that leases get after an outage.
func (w *Worker) maxPause() time.Duration {
	return min(w.opts.LeaseTerm/5, time.Second)
}

// isAnswer reports whether an exchange ended in a way that resending cannot change.
func isAnswer(err error) bool {
	return err == nil || errors.Is(err, ErrInvalid) || errors.Is(err, ErrUnauthorized) || errors.Is(err, ErrForbidden)
}
