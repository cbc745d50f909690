package store

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// Paging chooses one page of a list that is ordered by creation time, then id.
type Paging struct {
	Limit, Offset int
	Ascending     bool
	After         *Position // if set, Offset is unused
	WithTotal     bool
}

// Page is one page of a list.
type Page[T any] struct {
	Items []T
	Next  *Position // nil on the last page
	Total *int64
}

// Position is a place in a list. A numeric id fills the end of ID.
type Position struct {
	CreatedAt time.Time
	ID        job.ID
}

// String gives the position as an opaque cursor.
func (p Position) String() string {
	raw := binary.BigEndian.AppendUint64(nil, uint64(p.CreatedAt.UnixMicro()))
	return base64.RawURLEncoding.EncodeToString(append(raw, p.ID[:]...))
}

// ParsePosition reads a cursor.
func ParsePosition(cursor string) (*Position, error) {
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err == nil && len(raw) == 8+len(job.ID{}) {
		p := Position{time.UnixMicro(int64(binary.BigEndian.Uint64(raw))), job.ID(raw[8:])}
		if job.Writable(p.CreatedAt) {
			return &p, nil
		}
	}
	return nil, fault.Invalidf("cursor is not a next_cursor from an earlier page")
}

func numberedPosition(createdAt time.Time, id int64) Position {
	p := Position{CreatedAt: createdAt}
	binary.BigEndian.PutUint64(p.ID[8:], uint64(id))
	return p
}

func (p Position) number() int64 { return int64(binary.BigEndian.Uint64(p.ID[8:])) }

// span is the part of a list strictly between two positions.
type span struct{ from, to Position }

// spanOf covers after (inclusive) to before (exclusive): the zero ID sorts before all others.
func spanOf(after, before *job.Time) span {
	s := span{to: Position{CreatedAt: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)}}
	if after != nil {
		s.from.CreatedAt = ceilToMicrosecond(*after.Std())
	}
	if before != nil {
		s.to.CreatedAt = ceilToMicrosecond(*before.Std())
	}
	return s
}

func ceilToMicrosecond(t time.Time) time.Time {
	return t.Add(time.Microsecond - 1).Truncate(time.Microsecond)
}

// rest narrows a span to what follows the cursor, and says how many rows to skip in it.
func (p Paging) rest(s span) (rest span, skip int) {
	switch {
	case p.After == nil:
		return s, p.Offset
	case p.Ascending && !p.After.CreatedAt.Before(s.from.CreatedAt):
		s.from = *p.After
	case !p.Ascending && p.After.CreatedAt.Before(s.to.CreatedAt):
		s.to = *p.After
	}
	return s, 0
}

func (p Paging) order() string {
	if p.Ascending {
		return `ORDER BY created_at, id`
	}
	return `ORDER BY created_at DESC, id DESC`
}

// cut makes a page of the rows that were read. If found is greater, there are more.
func (p *Page[T]) cut(limit, found int, position func(T) Position) {
	p.Items = p.Items[:min(limit, len(p.Items))]
	if found > len(p.Items) && len(p.Items) > 0 {
		p.Next = new(position(p.Items[len(p.Items)-1]))
	}
}
