package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

func FuzzCursors(f *testing.F) {
	f.Add("AAZGzMxzXwAAAAAAAAAAAAAAAAAAAAAH", int64(1_800_000_000_000_000), int64(7))
	f.Add("gAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA", int64(-1<<63), int64(-1))
	f.Fuzz(func(t *testing.T, cursor string, micros, id int64) {
		if p, err := ParsePosition(cursor); err != nil {
			require.Equal(t, fault.Invalid, fault.KindOf(err))
		} else {
			require.True(t, job.Writable(p.CreatedAt))
			require.Equal(t, p, must(ParsePosition(p.String())))
		}
		at := time.UnixMicro(micros)
		p, err := ParsePosition(numberedPosition(at, id).String())
		if require.Equal(t, job.Writable(at), err == nil); err == nil {
			require.True(t, p.CreatedAt.Equal(at) && p.number() == id)
		}
	})
}
