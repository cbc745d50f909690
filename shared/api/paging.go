package api

import (
	"math"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

type pageQuery struct {
	Limit        *int   `json:"limit" doc:"Default 50, clamped to 1..100."`
	Offset       int    `json:"offset"`
	OrderBy      string `json:"order_by" doc:"Newest first, unless this is \"created_at ASC\"."`
	Cursor       string `json:"cursor" doc:"The next_cursor of the page before."`
	IncludeTotal bool   `json:"include_total"`
}

func (q *pageQuery) paging() (p store.Paging, err error) {
	p = store.Paging{
		Limit: clamp(q.Limit, 50, 1, 100), Offset: job.Clamp(q.Offset, 0, math.MaxInt/2),
		Ascending: q.OrderBy == "created_at ASC", WithTotal: q.IncludeTotal,
	}
	if q.Cursor != "" {
		p.After, err = store.ParsePosition(q.Cursor)
	}
	return p, err
}

// PageInfo is what every page has beside its items.
type PageInfo struct {
	Limit      int    `json:"limit"`
	Offset     int    `json:"offset"`
	HasMore    bool   `json:"has_more"`
	Total      *int64 `json:"total,omitzero"`
	NextCursor string `json:"next_cursor,omitzero"`
}

func pageInfo[T any](paging store.Paging, page store.Page[T]) PageInfo {
	info := PageInfo{Limit: paging.Limit, Offset: paging.Offset, HasMore: page.Next != nil, Total: page.Total}
	if info.HasMore {
		info.NextCursor = page.Next.String()
	}
	return info
}

// clamp gives an optional number its default, and brings it into range.
func clamp(n *int, fallback, low, high int) int {
	if n != nil {
		fallback = *n
	}
	return job.Clamp(fallback, low, high)
}
