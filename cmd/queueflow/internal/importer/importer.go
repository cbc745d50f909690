// Package importer creates the jobs of a JSON Lines file, of any size, exactly once.
//
// It reads the whole file first, checking each line as the server would and copying the jobs to
// a temporary file. So a bad line stops an import before it has created anything. It then sends
// batches, each under an idempotency key made of the import's id and the batch's position. The
// id is a digest of all the jobs, so running the same import again creates only what is missing.
package importer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/schollz/progressbar/v3"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/input"
	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// Import describes an import.
type Import struct {
	Path     string
	Defaults jsontext.Value // a job that each line is laid over, or nil
	Payloads bool           // each line is only a payload
	Label    []byte         // tells apart imports of the same lines
	Resume   string         // the id of an unfinished import whose lines have since been edited
}

// Result counts an import's jobs.
type Result struct {
	Jobs    int `json:"jobs"`
	Created int `json:"created"`
	Existed int `json:"existed"` // an earlier try had created them
}

// Run checks the file, then creates its jobs.
func (im *Import) Run(ctx context.Context, jobs *queueflow.Jobs) (Result, error) {
	spool, err := newSpool()
	if err != nil {
		return Result{}, err
	}
	defer spool.file.Close()
	digest := sha256.New()
	fmt.Fprintf(digest, "%s\n", im.Label)
	if err := im.fill(spool, digest); err != nil {
		return Result{}, fmt.Errorf("%w\nNo jobs were created by this run", err)
	}

	count := fmt.Sprintf("-%d", spool.jobs)
	id := fmt.Sprintf("%.12x%s", digest.Sum(nil), count)
	if im.Resume != "" {
		if id = im.Resume; !strings.HasSuffix(id, count) {
			return Result{}, &input.Error{Path: im.Path, Err: fmt.Errorf(
				"it holds %d jobs, and the import %s did not: to resume, change lines but neither add nor remove any", spool.jobs, id)}
		}
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	s := sender{jobs: jobs, spool: spool, path: im.Path, id: id, bar: newBar("Creating", int64(spool.jobs), progressbar.OptionShowCount())}
	result, err := s.sendAll(ctx)
	s.bar.Clear()
	if err != nil {
		return result, fmt.Errorf("%w\nAt least %d of the %d jobs exist. Run the same command again to create the rest; "+
			"if you edit a line first, add --resume %s", err, result.Created+result.Existed, result.Jobs, id)
	}
	return result, nil
}

func (im *Import) fill(spool *spool, digest hash.Hash) error {
	file, err := input.Open(im.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	size := int64(-1)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		size = info.Size()
	}
	bar := newBar("Checking", size, progressbar.OptionShowBytes(true))
	defer bar.Clear()
	if err := im.readLines(input.Text(io.TeeReader(file, bar)), spool, digest); err != nil {
		return err
	}
	return spool.writer.Flush()
}

// bar shows progress on a terminal. Failing to draw it must not fail an import.
type bar struct{ *progressbar.ProgressBar }

func newBar(label string, total int64, unit progressbar.Option) bar {
	return bar{progressbar.NewOptions64(total, unit, progressbar.OptionSetDescription(label),
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(output.IsTerminal(os.Stderr)),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())}
}

func (b bar) Add(n int) { _ = b.ProgressBar.Add(n) }

func (b bar) Clear() { _ = b.Finish() }

func (b bar) Write(read []byte) (int, error) {
	b.Add(len(read))
	return len(read), nil
}
