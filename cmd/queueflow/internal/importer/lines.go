package importer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/input"
	"github.com/queueflow/queueflow/shared/api"
	"github.com/queueflow/queueflow/shared/job"
)

// maxFaults is how many bad lines are listed before reading stops.
const maxFaults = 10

var (
	errNotObject = errors.New("not a JSON object; the file must be JSON Lines, with one whole object on each line")
	errLongLine  = errors.New("the line is over the limit of 2 MiB; the file must have one job on each line")
)

// readLines spools the file's jobs, or lists its bad lines.
func (im *Import) readLines(text io.Reader, spool *spool, digest hash.Hash) error {
	var faults []error
	var compact []byte
	lines, number := bufio.NewScanner(text), 0
	lines.Buffer(make([]byte, 64<<10), maxBatchBytes)
	for len(faults) < maxFaults && lines.Scan() {
		number++
		// Files that were joined have a byte order mark at each seam.
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		var encoded []byte
		var err error
		if line[0] != '{' || len(line) == 1 {
			err = errNotObject
		} else if compact, _, err = input.Compact(compact[:0], line); err == nil {
			encoded, err = im.jobOf(compact, spool)
		}
		if err != nil {
			faults = append(faults, &input.Error{Path: im.Path, Line: number, Err: err})
			continue
		}
		digest.Write(compact)
		if err := spool.add(number, encoded); err != nil {
			return err
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		faults = append(faults, &input.Error{Path: im.Path, Line: number + 1, Err: errLongLine})
	} else if err != nil {
		faults = append(faults, &input.Error{Path: im.Path, Err: err})
	}
	return errors.Join(faults...)
}

// jobOf lays a line over the defaults, and applies the server's rules to the result.
func (im *Import) jobOf(line []byte, spool *spool) (encoded []byte, err error) {
	var in job.CreateJob
	if im.Defaults != nil {
		if err := api.Decode(im.Defaults, &in, "the flags"); err != nil {
			return nil, err
		}
	}
	if im.Payloads {
		in.Payload = line
	} else {
		err = api.Decode(line, &in, "the line")
	}
	if err == nil {
		_, err = in.Draft("", "")
	}
	switch {
	case err != nil && !im.Payloads && !bytes.Contains(line, []byte(`"task_name"`)):
		return nil, fmt.Errorf("%w (if each line is only a payload, add --task)", err)
	case err != nil:
		return nil, err
	}
	spool.ordered = spool.ordered || in.Config.Key != nil || in.Dedupe != nil || in.IdempotencyKey != ""
	if im.Defaults == nil {
		return line, nil
	}
	return json.Marshal(&in, job.Verbatim)
}
