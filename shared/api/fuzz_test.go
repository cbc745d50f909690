package api

import (
	"cmp"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// requireExplained checks that an error is the caller's to read, and is short whatever was sent.
func requireExplained(t *testing.T, err error) {
	if err != nil {
		require.Equal(t, fault.Invalid, fault.KindOf(err), "%v", err)
		require.Less(t, len(err.Error()), 1000)
		require.NotContains(t, err.Error(), "%!")
	}
}

func FuzzBodies(f *testing.F) {
	for _, body := range []string{
		`{"task_name":"t","config":{"max_retry":1,"start_by":7},"tags":{}}`, `{"jobs":[{"dedupe":{"secs":1e999}},null,{"queue":1}]}`,
		`{"steps":[{"name":"a","when":{"all":[{"not":{"":0}},{}]},"workflow":{"steps":[7]}}]}`, `{"rate":{"limit":[]},"workflow_id":"x"}`,
		`{"reports":[{"enqueue":[{"task_name":"t","runat":0}],"progress":[],"logs":[1]}]}`, `{"a":"\ud800`, strings.Repeat("[", 20_000),
	} {
		f.Add(body)
	}
	routes := new(API).routes()
	f.Fuzz(func(t *testing.T, body string) {
		if strings.Contains(body, "%!") {
			return
		}
		wellFormed := jsontext.Value(body).IsValid(job.Verbatim)
		for _, r := range routes {
			if r.method != http.MethodGet && r.in != noneType {
				err := Decode([]byte(body), reflect.New(r.in).Interface(), "the body")
				requireExplained(t, err)
				require.True(t, wellFormed || err != nil, r.name)
			}
		}
	})
}

func FuzzQueries(f *testing.F) {
	f.Add("limit=+7&include_total=1&queue=a%20b&created_after=2030-01-01T00:00:00+01:00&replayed=f&status=%ff")
	f.Add("offset=1e3&workflow_id=x")
	f.Add("a;b=%")
	routes := new(API).routes()
	f.Fuzz(func(t *testing.T, query string) {
		if strings.Contains(query, "%!") {
			return
		}
		for _, r := range routes {
			if r.method == http.MethodGet {
				requireExplained(t, DecodeQuery(query, reflect.New(r.in).Interface()))
			}
		}
		var got jobQuery
		if want, _ := url.ParseQuery(query); DecodeQuery(query, &got) == nil {
			require.Equal(t, want.Get("queue"), *cmp.Or(got.Queue, new("")))
			offset, _ := strconv.Atoi(strings.TrimSpace(want.Get("offset")))
			require.Equal(t, offset, got.Offset)
		}
	})
}

func FuzzExchangeEncoder(f *testing.F) {
	f.Add("\x00\"\\\u2028<\xff", 5e-324, int32(-1<<31), int64(-62135596800), `{"a":"\ud800"}`)
	f.Add("", 0.1, int32(3), int64(253402300799), `{}`)
	f.Fuzz(func(t *testing.T, text string, jitter float64, n int32, unix int64, object string) {
		at, payload := time.Unix(unix, int64(n)).UTC(), job.Object(object)
		if !job.Writable(at) || !(jitter >= 0 && jitter <= 1) || payload.Compact(job.Verbatim) != nil {
			return
		}
		reply := exchangeReply{
			Reports: []reportResult{{JobID: text, Code: int(n), Error: text}},
			Jobs: []job.Lease{{Job: job.Job{
				Task: text, Tenant: text, Error: &text, Payload: payload, Metadata: payload, CreatedAt: at, NextRetryAt: at,
				Config: job.Config{JitterFactor: jitter, Priority: n},
			}}},
		}
		want, err := json.Marshal(&reply, job.Verbatim)
		require.NoError(t, err)
		require.Equal(t, string(want), string(reply.appendJSON(nil)))
	})
}

func FuzzCredentials(f *testing.F) {
	const secret = "a secret of sufficient length"
	f.Add(" token : acme : ro ", "acme")
	f.Add("worker:acme", "\x00")
	f.Add("a:b:c:d", "e30.e30.")
	f.Fuzz(func(t *testing.T, key, text string) {
		c, err := NewCredentials([]string{key}, []string{"worker"}, []string{secret})
		if err != nil {
			require.ErrorContains(t, err, "--api-keys: entry 1: ")
			return
		}
		parts := strings.Split(key, ":")
		want := Identity{Tenant: strings.TrimSpace(parts[1]), ReadOnly: len(parts) == 3 && strings.TrimSpace(parts[2]) == "ro"}
		require.Equal(t, map[tokenHash]Identity{hashOf("worker"): {Worker: true}, hashOf(strings.TrimSpace(parts[0])): want}, c.tokens)

		_, valid := c.verifyJWT(text)
		require.False(t, valid, "nothing signed it")
		claims := jwt.MapClaims{"sub": text, "exp": time.Now().Add(time.Hour).Unix()}
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
		require.NoError(t, err)
		who, valid := c.verifyJWT(token)
		require.Equal(t, job.CheckName("sub", text) == nil, valid && who.Tenant == text)
	})
}
