package queueflow

import (
	"context"
	"fmt"
	"iter"
	"net/url"

	"github.com/go-json-experiment/json"
)

// Order is the direction of a list, by creation time.
type Order string

// The directions of a list.
const (
	NewestFirst Order = "created_at DESC"
	OldestFirst Order = "created_at ASC"
)

const pageSize = 100

// page is one answer from any list route.
type page struct {
	Jobs        []*Job        `json:"jobs"`
	Workflows   []*Workflow   `json:"workflows"`
	Schedules   []*Schedule   `json:"crons"`
	DeadLetters []*DeadLetter `json:"dead_letters"`
	Total       int           `json:"total"`
	NextCursor  string        `json:"next_cursor"`
}

func list[T any](ctx context.Context, t *transport, path string, filter any, order Order, items func(*page) []*T) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		query := url.Values{"limit": {fmt.Sprint(pageSize)}, "order_by": {string(order)}}
		for {
			p, err := search[page](ctx, t, path, filter, query)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range items(&p) {
				if !yield(item, nil) {
					return
				}
			}
			if p.NextCursor == "" {
				return
			}
			query.Set("cursor", p.NextCursor)
		}
	}
}

func count(ctx context.Context, t *transport, path string, filter any) (int, error) {
	p, err := search[page](ctx, t, path, filter, url.Values{"limit": {"1"}, "include_total": {"true"}})
	return p.Total, err
}

// search gets what matches filter.
func search[T any](ctx context.Context, t *transport, path string, filter any, query url.Values) (answer T, err error) {
	fields, err := filterFields(filter)
	if err != nil {
		return answer, err
	}
	for name, value := range fields {
		query.Set(name, fmt.Sprint(value))
	}
	return call[T](ctx, t, get(apiPrefix+path+"?"+query.Encode()))
}

// bulk acts on up to limit things that match filter.
func bulk[T any](ctx context.Context, t *transport, path string, filter any, limit int) (answer T, err error) {
	if limit < 1 {
		return answer, invalidf("limit must be at least 1")
	}
	fields, err := filterFields(filter)
	if err != nil {
		return answer, err
	}
	fields["limit"] = limit
	return call[T](ctx, t, post(apiPrefix+path, fields))
}

// filterFields returns the set fields of a filter under their JSON names, which
// query strings and request bodies share.
func filterFields(filter any) (map[string]any, error) {
	encoded, err := json.Marshal(filter)
	if err != nil {
		return nil, invalidf("filter: %w", err)
	}
	var fields map[string]any
	err = json.Unmarshal(encoded, &fields)
	return fields, err
}
