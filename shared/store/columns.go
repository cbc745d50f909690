package store

import (
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

// Many rows travel as one array per column. These convert the values.

func uuidOf(id job.ID) pgtype.UUID { return pgtype.UUID{Bytes: id, Valid: true} }

func uuidsOf(ids []job.ID) []pgtype.UUID {
	out := make([]pgtype.UUID, len(ids))
	for i, id := range ids {
		out[i] = uuidOf(id)
	}
	return out
}

// textOf makes the empty string NULL.
func textOf(s string) pgtype.Text { return pgtype.Text{String: s, Valid: s != ""} }

func timeOf(t *time.Time) pgtype.Timestamptz {
	if t == nil {
		return pgtype.Timestamptz{}
	}
	return pgtype.Timestamptz{Time: *t, Valid: true}
}

// objectOf makes the empty object NULL.
func objectOf(object job.Object) pgtype.Text {
	if job.IsEmpty(object) {
		return pgtype.Text{}
	}
	return textOf(string(object))
}

func jsonOf(value any) pgtype.Text { return textOf(string(job.Encode(value))) }

func namesOf[S ~string](statuses []S) []string {
	names := make([]string, len(statuses))
	for i, status := range statuses {
		names[i] = string(status)
	}
	return names
}

// sparse is a column that is mostly unset. It ends at its last set value, and the SQL reads the
// rest as NULL, so a column that nobody uses costs nothing.
type sparse[T comparable] []T

func (c *sparse[T]) set(i int, value T) {
	var unset T
	if value != unset {
		*c = append(append(*c, make([]T, i-len(*c))...), value)
	}
}

func (c sparse[T]) get(i int) (value T) {
	if i < len(c) {
		value = c[i]
	}
	return value
}

func (c sparse[T]) array() []T {
	if c == nil {
		return []T{}
	}
	return c
}
