package main

import (
	"fmt"
	"iter"
	"strings"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// paging is the flags of every list.
type paging struct {
	Limit        uint `default:"50" help:"Show at most this many."`
	All          bool `help:"Show every one, whatever the limit."`
	Offset       uint `placeholder:"N" help:"Pass over this many first."`
	OldestFirst  bool `help:"Start with the oldest, not the newest."`
	IncludeTotal bool `help:"Also count all that match."`
}

func (p *paging) order() queueflow.Order {
	if p.OldestFirst {
		return queueflow.OldestFirst
	}
	return queueflow.NewestFirst
}

type pageFooter struct {
	HasMore bool `json:"has_more"`
	Total   *int `json:"total,omitzero"`
}

func (f *pageFooter) describe() (members any, line string) {
	if f.Total != nil {
		line = fmt.Sprintf("%d in all. ", *f.Total)
	}
	if f.HasMore {
		line += "There are more: see --limit, --offset and --all."
	}
	return f, strings.TrimSpace(line)
}

// printPage prints the part of a list that the flags choose.
func printPage[T any](r *remote, p *paging, listing output.Listing, items iter.Seq2[T, error], count func() (int, error)) error {
	var footer pageFooter
	if p.IncludeTotal {
		total, err := count()
		if err != nil {
			return err
		}
		footer.Total = &total
	}
	listing.Footer = footer.describe
	return output.List(r.Printer, listing, func(yield func(T, error) bool) {
		var seen uint
		for item, err := range items {
			if seen++; err == nil && seen <= p.Offset {
				continue
			}
			if footer.HasMore = err == nil && !p.All && seen-p.Offset > p.Limit; footer.HasMore || !yield(item, err) {
				return
			}
		}
	})
}

// bulk is the flags of every action on many.
type bulk struct {
	Limit uint32 `default:"100" help:"Act on at most this many, oldest first."`
	All   bool   `help:"Act on all that match now, whatever the limit."`
}

// repeat calls act, which the server limits to a batch, until the flags are satisfied. All is
// counted first, so that what keeps arriving cannot keep it going.
func (b *bulk) repeat(count func() (int, error), act func(limit int) (int, error)) (done int, err error) {
	limit := int(b.Limit)
	if b.All {
		if limit, err = count(); err != nil {
			return 0, err
		}
	}
	for acted := 1; acted > 0 && done < limit; done += acted {
		if acted, err = act(limit - done); err != nil && done > 0 {
			return done, fmt.Errorf("after acting on %d: %w", done, err)
		} else if err != nil {
			return 0, err
		}
	}
	return done, nil
}
