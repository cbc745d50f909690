package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/input"
	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// chunksInFlight lets one batch be committed while the next is on its way.
const chunksInFlight = 2

type sender struct {
	jobs             *queueflow.Jobs
	spool            *spool
	path, id         string
	bar              bar
	created, existed atomic.Int64
}

func (s *sender) sendAll(ctx context.Context) (Result, error) {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(chunksInFlight)
	if s.spool.ordered {
		group.SetLimit(1)
	}
	for chunk := 0; chunk < len(s.spool.chunks) && groupCtx.Err() == nil; chunk++ {
		group.Go(func() error { return s.sendChunk(groupCtx, chunk) })
	}
	err := group.Wait()
	return Result{s.spool.jobs, int(s.created.Load()), int(s.existed.Load())}, cmp.Or(ctx.Err(), err)
}

// sendChunk sends a chunk in as few batches as the server will take. An earlier run may have cut
// it differently, so it is the answer that says how many jobs a key stands for.
func (s *sender) sendChunk(ctx context.Context, chunk int) error {
	offset, next := s.spool.chunks[chunk], chunk*maxBatchJobs
	end := min(next+maxBatchJobs, s.spool.jobs)
	for most, stored := maxBatchJobs, 0; next < end; {
		batch, line, err := s.spool.read(offset, min(most, end-next))
		if err != nil {
			return err
		}
		if stored == 0 {
			answer, err := s.jobs.EnqueueJSON(ctx, fmt.Sprintf("import-%s#%d", s.id, next), batch)
			switch refused := errors.Is(err, queueflow.ErrInvalid); {
			case refused && len(batch) > 1:
				most = len(batch) / 2 // finds a size that is taken, or the job at fault
				continue
			case refused:
				return &input.Error{Path: s.path, Line: line, Err: err}
			case err != nil:
				return err
			case len(answer.IDs) == 0:
				return errors.New("the answer to a batch names no job; is this a QueueFlow server?")
			}
			stored = len(answer.IDs)
			s.count(answer)
		}
		for _, job := range batch[:min(stored, len(batch))] {
			offset, next, stored = offset+int64(headerBytes+len(job)), next+1, stored-1
		}
	}
	return nil
}

func (s *sender) count(answer queueflow.Batch) {
	tally := &s.created
	if answer.Replayed {
		tally = &s.existed
	}
	tally.Add(int64(len(answer.IDs)))
	s.bar.Add(len(answer.IDs))
}
