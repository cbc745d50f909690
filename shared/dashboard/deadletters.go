package dashboard

import (
	"cmp"
	"time"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

// letterFilter names a group by one of its letters, since an error may be too long for a URL.
type letterFilter struct {
	job.LetterFilter
	Like *int `json:"like"`
}

func (v *visit) letterFilter() (job.LetterFilter, error) {
	var f letterFilter
	if err := v.filter(&f); err != nil || f.Like == nil {
		return f.LetterFilter, err
	}
	example, err := v.store.DeadLetter(v, v.Tenant, int64(*f.Like))
	f.Task, f.ErrorEquals = &example.Task, &example.Error
	return f.LetterFilter, err
}

type deadLettersPage struct {
	frame
	store.Page[job.DeadLetter]
	Filter  job.LetterFilter
	Groups  []store.Failure
	All     store.Failure // the groups together
	Omitted int
}

// Bounded reports whether there may be letters older than those that were grouped.
func (p *deadLettersPage) Bounded() bool { return p.OpenLetters == store.TriagedLetters }

func (v *visit) deadLetters() error {
	filter, filterErr := v.letterFilter()
	paging, err := v.paging()
	if err = cmp.Or(filterErr, err); err != nil {
		return err
	}
	groups, err := v.store.Triage(v, v.Tenant, filter)
	p := &deadLettersPage{Filter: filter, Groups: groups[:min(len(groups), pageSize)], Omitted: max(0, len(groups)-pageSize)}
	if len(groups) > 0 {
		p.All = together(groups)
		// A text has no index, so the list must not look further back than the groups did.
		filter.CreatedAfter = (*job.Time)(&p.All.OldestAt)
		p.Page, err = v.store.DeadLetters(v, v.Tenant, filter, new(false), paging)
	}
	if err != nil {
		return err
	}
	return v.show("dead-letters", "Dead letters", p)
}

func together(groups []store.Failure) store.Failure {
	all := groups[0]
	for _, g := range groups[1:] {
		all.Letters, all.Steps = all.Letters+g.Letters, all.Steps+g.Steps
		if g.OldestAt.Before(all.OldestAt) {
			all.OldestAt = g.OldestAt
		}
		if g.NewestAt.After(all.NewestAt) {
			all.NewestAt = g.NewestAt
		}
	}
	return all
}

// replayOffer is a button that replays the letters that the visitor was shown, and no later ones.
type replayOffer struct {
	Label, URL     string
	Letters, Steps int64
	Bounded        bool
}

// Offer returns the button for a group, or with like "" for everything that matches.
func (p *deadLettersPage) Offer(label string, like any, f store.Failure) replayOffer {
	url := p.At(link("dead-letters", "replay"), "like", like, "created_before", justAfter(f.NewestAt))
	return replayOffer{label, url, f.Letters - f.Steps, f.Steps, p.Bounded()}
}

func justAfter(t time.Time) string { return t.Add(time.Microsecond).Format(time.RFC3339Nano) }

func (v *visit) replayMatching() error {
	filter, err := v.letterFilter()
	if err != nil {
		return err
	}
	request := job.With(job.Encode(&filter), job.MemberOf("spread_secs", v.number("spread_secs")))
	news, err := v.inBatches("/dlq/replay", request, "Replayed", "dead letter")
	if err != nil {
		return err
	}
	return v.done(link("dead-letters"), news)
}
