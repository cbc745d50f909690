package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestSettingsRoundTripAndAreReplacedWhole(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	requireObject(t, `{}`, q.Tenant.Settings(q.Name).OK(t))
	for _, settings := range []string{
		`{"concurrency":5,"rate":{"limit":10,"per_secs":0.25},"key_concurrency":1,"key_rate":{"limit":2,"per_secs":60},"fifo":"hold","events":true}`,
		`{"key_concurrency":2147483647,"rate":{"limit":2147483647,"per_secs":2592000}}`,
		`{"fifo":"skip"}`,
		`{}`,
	} {
		requireObject(t, settings, q.Tenant.PutSettings(q.Name, raw(settings)).OK(t))
		requireObject(t, settings, q.Tenant.Settings(q.Name).OK(t))
		q.Worker.Complete(q.Start(t, wire.Key("a")), nil).OK(t)
	}
	requireObject(t, `{}`, q.Tenant.PutSettings(q.Name, M{"concurrency": nil, "rate": nil, "events": false}).OK(t))
}

func TestOverrideRoundTripsAndIsReplacedWhole(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"acme", "a/b c?é%'", nameOfSize(255)} {
		q := newQueue(t)
		q.Tenant.Override(q.Name, key).Refused(t, http.StatusNotFound)
		for _, settings := range []string{
			`{"concurrency":5,"rate":{"limit":10,"per_secs":0.25},"paused_until":"2090-01-02T03:04:05Z"}`,
			`{"concurrency":1}`,
		} {
			requireObject(t, settings, q.Tenant.PutOverride(q.Name, key, raw(settings)).OK(t))
			requireObject(t, settings, q.Tenant.Override(q.Name, key).OK(t))
		}
		q.Fill(t, 3, wire.Key(key))
		require.Equal(t, perKey{key: 1}, q.Take(t, 10).PerKey())

		q.Tenant.DeleteOverride(q.Name, key).OK(t)
		q.Tenant.DeleteOverride(q.Name, key).OK(t)
		q.Tenant.Override(q.Name, key).Refused(t, http.StatusNotFound)
		require.Equal(t, perKey{key: 2}, q.Take(t, 10).PerKey())
	}
}

func TestSettingsOverridesAndThePauseLeaveEachOtherAlone(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"key_concurrency": 3})
	q.SetKey(t, "a", M{"concurrency": 1})
	q.Fill(t, 5, wire.Key("a"))
	q.Tenant.Pause(q.Name).OK(t)
	requireObject(t, `{"key_concurrency":3}`, q.Tenant.Settings(q.Name).OK(t))

	q.Set(t, M{})
	requireBlocked(t, q)
	q.Tenant.Resume(q.Name).OK(t)
	require.Len(t, q.Take(t, 10), 1)
	requireObject(t, `{}`, q.Tenant.Settings(q.Name).OK(t))
}

func TestSettingsBindOneTenantOnOneQueue(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"concurrency": 1, "rate": wire.Rate(1, time.Hour)})
	q.SetKey(t, "a", M{"concurrency": 1})
	q.Fill(t, 3, wire.Key("a"))
	require.Len(t, q.Take(t, 10), 1)

	for _, other := range []wire.Queue{neighbour(t, q), sibling(q)} {
		requireObject(t, `{}`, other.Tenant.Settings(other.Name).OK(t))
		other.Tenant.Override(other.Name, "a").Refused(t, http.StatusNotFound)
		other.Tenant.DeleteOverride(other.Name, "a").OK(t)
		require.Equal(t, other.Fill(t, 3, wire.Key("a")), other.Take(t, 10).IDs())
	}
	requireObject(t, `{"concurrency":1}`, q.Tenant.Override(q.Name, "a").OK(t))
}

func TestSettingsThatMakeNoSenseAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"concurrency": 7})
	for body, mentions := range map[wire.Verbatim][]string{
		`{"concurrency":0}`:                       {"concurrency", "at least 1"},
		`{"key_concurrency":-1}`:                  {"key_concurrency", "at least 1"},
		`{"concurrency":1.5}`:                     {"concurrency", "integer"},
		`{"concurrency":2147483648}`:              {"concurrency"},
		`{"concurency":1}`:                        {"concurency", "concurrency"},
		`{"rate":10}`:                             {"rate", "object"},
		`{"rate":{"limit":1}}`:                    {"rate.per_secs"},
		`{"rate":{"per_secs":1}}`:                 {"rate.limit"},
		`{"rate":{"limit":1,"per_sec":1}}`:        {"per_secs"},
		`{"key_rate":{"limit":0,"per_secs":1}}`:   {"key_rate.limit"},
		`{"key_rate":{"limit":1,"per_secs":-1}}`:  {"key_rate.per_secs"},
		`{"key_rate":{"limit":1,"per_secs":1e9}}`: {"key_rate.per_secs", "2592000"},
		`{"fifo":true}`:                           {"fifo"},
		`{"fifo":"strict"}`:                       {"fifo", "skip", "hold"},
		`{"fifo":"skip","key_concurrency":2}`:     {"fifo", "key_concurrency"},
		`{"events":"yes"}`:                        {"events"},
		`[]`:                                      {"object"},
	} {
		q.Tenant.PutSettings(q.Name, body).Refused(t, http.StatusBadRequest, mentions...)
	}
	q.Tenant.PutSettings("a b", M{}).Refused(t, http.StatusBadRequest, "queue", "space")
	requireObject(t, `{"concurrency":7}`, q.Tenant.Settings(q.Name).OK(t))
}

func TestOverrideThatMakesNoSenseIsRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for body, mentions := range map[wire.Verbatim][]string{
		`{}`:                          {"at least one", "DELETE"},
		`{"concurrency":null}`:        {"at least one"},
		`{"concurrency":0}`:           {"concurrency", "at least 1"},
		`{"rate":{"limit":1}}`:        {"rate.per_secs"},
		`{"paused_until":"tomorrow"}`: {"paused_until", "3339"},
		`{"pause_until":1}`:           {"paused_until"},
	} {
		q.Tenant.PutOverride(q.Name, "a", body).Refused(t, http.StatusBadRequest, mentions...)
	}
	q.Tenant.Override(q.Name, "a").Refused(t, http.StatusNotFound)

	for key, cause := range map[string]string{" ": "blank", "a\x00b": "control", "\xff": "UTF-8", nameOfSize(256): "255"} {
		q.Tenant.PutOverride(q.Name, key, M{"concurrency": 1}).Refused(t, http.StatusBadRequest, "key", cause)
		q.Tenant.Override(q.Name, key).Refused(t, http.StatusBadRequest, "key", cause)
		q.Tenant.DeleteOverride(q.Name, key).Refused(t, http.StatusBadRequest, "key", cause)
	}
}
