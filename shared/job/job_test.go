package job

import (
	"encoding/json"
	"flag"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

func TestIDsAscendAndAreValidUUIDs(t *testing.T) {
	ids := NewIDs(10_000)
	require.True(t, slices.IsSortedFunc(ids, ID.Compare))
	require.Len(t, slices.Compact(slices.Clone(ids)), len(ids))
	last := ids[len(ids)-1]
	require.Equal(t, []any{uuid.Version(7), uuid.RFC4122}, []any{uuid.UUID(last).Version(), uuid.UUID(last).Variant()})
	text, err := last.AppendText(nil)
	require.NoError(t, err)
	require.Equal(t, last, ParseID(string(text)))
}

func TestAnIDIsLoggedAsText(t *testing.T) {
	var line strings.Builder
	id := NewSecret()
	slog.New(slog.NewJSONHandler(&line, nil)).Info("seen", "id", id)
	require.Contains(t, line.String(), id.String())
}

func TestATokenLeadsBackToItsSecretOnlyWithItsJob(t *testing.T) {
	ids, secret := NewIDs(2), NewSecret()
	token := ids[0].Mix(secret)
	require.Equal(t, secret, ids[0].Mix(token))
	require.NotEqual(t, secret, ids[1].Mix(token))
	require.Equal(t, uuid.Version(4), uuid.UUID(token).Version())
}

func TestCleanTextIsAlwaysStorable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(4, 40).Draw(t, "limit")
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text")
		clean := CleanText(text, limit)
		require.True(t, utf8.ValidString(clean))
		require.NotContains(t, clean, "\x00")
		require.LessOrEqual(t, len(clean), limit)
		require.Equal(t, clean, CleanText(clean, limit))
	})
	require.Equal(t, "line 1\n\tστοίβα", CleanText("line 1\n\tστοίβα", 100))
}

func TestWithSetsMembersAsAMapWould(t *testing.T) {
	maps := rapid.MapOf(rapid.StringMatching(`[a-c"\\]{0,2}`), rapid.Int())
	rapid.Check(t, func(t *rapid.T) {
		want := maps.Draw(t, "base")
		object, err := json.MarshalIndent(want, "", " ")
		require.NoError(t, err)
		var set []Member
		for name, value := range maps.Draw(t, "set") {
			want[name], set = value, append(set, MemberOf(name, value))
		}
		got := map[string]int{}
		require.NoError(t, json.Unmarshal(With(object, set...), &got))
		require.Equal(t, want, got)
	})
}

func TestWithKeepsTheBytesOfOtherMembers(t *testing.T) {
	got := With(Object(`{"\ud800":1e400,"\u0061":"\u0000","b":9007199254740993}`), MemberOf("a", true))
	require.Equal(t, `{"\ud800":1e400,"b":9007199254740993,"a":true}`, string(got))
}

func TestDepthCountsNestingOnly(t *testing.T) {
	nested := func(depth int) Object {
		return Object(strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth))
	}
	require.NoError(t, CheckValue("payload", nested(MaxDepth), MaxObjectBytes))
	require.ErrorContains(t, CheckValue("payload", nested(MaxDepth+1), MaxObjectBytes), "depth")
	require.NoError(t, CheckValue("payload", Object(`{"a":"`+strings.Repeat("[", 500)+`"}`), MaxObjectBytes))
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	want := time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2030-01-31T09:00:00Z", "2030-01-31t09:00:00z", "2030-01-31 09:00:00Z", " 2030-01-31T09:00:00.000Z ",
		"2030-01-31T11:00:00+02:00", "2030-01-31T11:00:00 02:00", "2030-01-31 11:00:00 02:00",
	} {
		var got Time
		require.NoError(t, got.UnmarshalText([]byte(text)), text)
		require.Equal(t, want, *got.Std(), text)
	}
	for _, text := range []string{"", "2030-01-31", "2030-01-31T09:00:00", "9999-12-31T23:00:00-05:00"} {
		require.Error(t, new(Time).UnmarshalText([]byte(text)), text)
	}
}

func TestAListStopsDecodingAtItsLimit(t *testing.T) {
	var list List[int]
	require.NoError(t, jsonv2.Unmarshal([]byte(`[1,2]`), &list))
	require.Equal(t, List[int]{1, 2}, list)
	require.ErrorContains(t, jsonv2.Unmarshal([]byte(`[`+strings.Repeat("0,", 5*MaxListItems)+`0]`), &list), "too long")
	require.Len(t, list, MaxListItems)
}

func TestAQueueNameMustFitInAURL(t *testing.T) {
	for _, name := range []string{"/", ".", ".."} {
		require.ErrorContains(t, CheckQueue("queue", name), "URL")
	}
	require.NoError(t, CheckQueue("queue", "a/../b"))
}

func TestFollowUpsStopDecodingAtTheFirstWithNoTask(t *testing.T) {
	var c Completion
	require.ErrorContains(t, jsonv2.Unmarshal([]byte(`{"enqueue":[{},{},{}]}`), &c), "task_name")
	require.Len(t, c.Enqueue, 1)
}
