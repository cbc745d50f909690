package importer

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/input"
)

// spooled returns the jobs of a file, and the digest that names its import.
func spooled(t *testing.T, text string) (jobs []string, digest []byte, err error) {
	spool, err := newSpool()
	require.NoError(t, err)
	defer spool.file.Close()
	hash := sha256.New()
	if err := new(Import).readLines(strings.NewReader(text), spool, hash); err != nil {
		return nil, nil, err
	}
	require.NoError(t, spool.writer.Flush())
	values, _, err := spool.read(0, spool.jobs)
	require.NoError(t, err)
	for _, value := range values {
		jobs = append(jobs, string(value))
	}
	return jobs, hash.Sum(nil), nil
}

// A file gives one job for each line that is not blank, however it was saved, or else names a bad line.
func FuzzLines(f *testing.F) {
	f.Add("\uFEFF{\"task_name\": \"a\"}\r\n\n \t\n\uFEFF{\"task_name\":\"b\", \"payload\": {\"n\": 1e400, \"s\": \"\\ud800 \"}}")
	f.Add("{\"task_name\":\"a\"}\n{\n[]\n{\"task\":1}\n{\"task_name\":\"\xff\"}")
	f.Fuzz(func(t *testing.T, text string) {
		jobs, digest, err := spooled(t, text)
		lines := strings.Split(text, "\n")
		if err != nil {
			var fault *input.Error
			require.ErrorAs(t, err, &fault)
			_, _, err = spooled(t, lines[fault.Line-1])
			require.Error(t, err, "line %d is good by itself", fault.Line)
			return
		}
		var want []string
		for _, line := range lines {
			var compact bytes.Buffer
			if line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")); line != "" {
				require.NoError(t, json.Compact(&compact, []byte(line)))
				want = append(want, compact.String())
			}
		}
		require.Equal(t, want, jobs)
		_, resaved, err := spooled(t, strings.ReplaceAll(text, "\n", " \r\n\r\n"))
		require.NoError(t, err)
		require.Equal(t, digest, resaved)
	})
}
