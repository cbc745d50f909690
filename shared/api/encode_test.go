package api

import (
	"flag"
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/queueflow/queueflow/shared/job"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

// The replies are drawn by reflection, so a field that the encoder lacks fails here.
func TestTheExchangeEncoderAgreesWithTheLibrary(t *testing.T) {
	replies := rapid.MakeCustom[exchangeReply](rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[int]():        rapid.IntRange(200, 599).AsAny(),
		reflect.TypeFor[job.Object](): rapid.SampledFrom([]job.Object{job.Empty, job.Object(`{"a":["\ud800",1e400]}`)}).AsAny(),
		reflect.TypeFor[time.Time](): rapid.OneOf(rapid.Just(time.Time{}),
			rapid.Map(rapid.Int64Range(0, 1<<55), func(n int64) time.Time { return time.UnixMicro(n).UTC() })).AsAny(),
	}})
	rapid.Check(t, func(t *rapid.T) {
		reply := replies.Draw(t, "reply")
		want, err := json.Marshal(&reply, job.Verbatim)
		require.NoError(t, err)
		require.Equal(t, string(want), string(reply.appendJSON(nil)))
	})
}
