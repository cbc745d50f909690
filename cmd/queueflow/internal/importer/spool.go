package importer

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json/jsontext"
)

// The most that one request may hold.
const (
	maxBatchJobs  = 1000
	maxBatchBytes = 2<<20 - 8<<10
)

// headerBytes precede each spooled job: the number of its line, and its length.
const headerBytes = 16

// spool keeps checked jobs in a temporary file. It is cut into chunks by count alone, so editing
// a line moves no job to another chunk.
type spool struct {
	file    *os.File
	writer  *bufio.Writer
	size    int64
	jobs    int
	chunks  []int64 // where each run of maxBatchJobs starts
	ordered bool    // some job has a key, so it matters which is created first
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "queueflow-import-")
	if err != nil {
		return nil, err
	}
	// A file with no name goes away however the process ends.
	return &spool{file: file, writer: bufio.NewWriterSize(file, 256<<10)}, os.Remove(file.Name())
}

func (s *spool) add(line int, job []byte) error {
	if s.jobs%maxBatchJobs == 0 {
		s.chunks = append(s.chunks, s.size)
	}
	s.jobs++
	s.size += int64(headerBytes + len(job))
	record := binary.LittleEndian.AppendUint64(s.writer.AvailableBuffer(), uint64(line))
	record = binary.LittleEndian.AppendUint64(record, uint64(len(job)))
	if _, err := s.writer.Write(append(record, job...)); err != nil {
		return fmt.Errorf("copying the jobs to $TMPDIR: %w", err)
	}
	return nil
}

// read returns the jobs at offset, as many as fit in a request and at most count, and the first one's line.
func (s *spool) read(offset int64, count int) (jobs []jsontext.Value, firstLine int, err error) {
	records := bufio.NewReaderSize(io.NewSectionReader(s.file, offset, s.size-offset), 64<<10)
	var header [headerBytes]byte
	for total := 0; len(jobs) < count; {
		if _, err := io.ReadFull(records, header[:]); err != nil {
			return nil, 0, err
		}
		length := int(binary.LittleEndian.Uint64(header[8:]))
		if total += length + len(","); len(jobs) == 0 {
			firstLine = int(binary.LittleEndian.Uint64(header[:]))
		} else if total > maxBatchBytes {
			break
		}
		job := make(jsontext.Value, length)
		if _, err := io.ReadFull(records, job); err != nil {
			return nil, 0, err
		}
		jobs = append(jobs, job)
	}
	return jobs, firstLine, nil
}
