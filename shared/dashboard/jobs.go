package dashboard

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

// jobFilter has the API's names, so that it can be the body of a bulk action.
type jobFilter struct {
	job.Filter
	Status  job.Status `json:"status,omitzero"`
	Payload *string    `json:"payload,omitzero"`
}

func (f *jobFilter) Check() error {
	if f.Payload != nil {
		return cmp.Or(f.Filter.Check(), job.CheckSearch("payload", *f.Payload))
	}
	return f.Filter.Check()
}

// oneOrAll reads the status that a list is narrowed to.
func oneOrAll[S ~string](all []S, wanted S) ([]S, error) {
	switch {
	case wanted == "":
		return all, nil
	case slices.Contains(all, wanted):
		return []S{wanted}, nil
	default:
		return nil, fault.Invalidf("status must be one of %v", all)
	}
}

// tab narrows a list to a status.
type tab struct {
	Status string
	Count  *int64 // if it is known
}

func tabsOf[S ~string](statuses []S, counts map[S]int64) (tabs []tab) {
	for _, status := range statuses {
		t := tab{Status: string(status)}
		if n, known := counts[status]; known {
			t.Count = &n
		}
		tabs = append(tabs, t)
	}
	return tabs
}

type jobsPage struct {
	frame
	store.Page[store.JobSummary]
	Filter jobFilter
	Tabs   []tab

	SearchedJobs, SearchedChars int
}

// Narrowed reports whether anything but the status is filtered on.
func (p *jobsPage) Narrowed() bool { return p.Filter != jobFilter{Status: p.Filter.Status} }

func (v *visit) jobs() error {
	p := &jobsPage{SearchedJobs: store.SearchedJobs, SearchedChars: store.SearchedChars}
	f := &p.Filter
	filterErr := v.filter(f)
	statuses, statusErr := oneOrAll(job.Statuses, f.Status)
	paging, err := v.paging()
	if err = cmp.Or(filterErr, statusErr, err); err != nil {
		return err
	}
	p.Page, err = v.store.JobSummaries(v, v.Tenant, store.Browsing{Filter: f.Filter, Statuses: statuses, Payload: f.Payload}, paging)

	var census map[job.Status]int64
	if countable := (job.Filter{Queue: f.Queue}); err == nil && f.Filter == countable && f.Payload == nil {
		census, err = v.store.Census(v, v.Tenant, f.Queue)
	}
	if err != nil {
		return err
	}
	p.Tabs = tabsOf(job.Statuses, census)
	return v.show("jobs", "Jobs", p)
}

// bulk is an action on the jobs that the URL's filter matches.
func bulk(path, verb string) func(*visit) error {
	return func(v *visit) error {
		var f jobFilter
		if err := v.filter(&f); err != nil {
			return err
		}
		news, err := v.inBatches(path, job.Encode(&f), verb, "job")
		if err != nil {
			return err
		}
		return v.done(stay, news)
	}
}

// find goes to whatever has an id, or else to the jobs that have it as their idempotency key.
func (v *visit) find() error {
	text := strings.Trim(v.field("q"), `"'`)
	if id := job.ParseID(text); id != (job.ID{}) {
		_, jobErr := v.store.Explain(v, v.Tenant, id)
		_, workflowErr := v.store.Outline(v, v.Tenant, id)
		_, _, scheduleErr := v.store.Schedule(v, v.Tenant, id)
		for section, err := range map[string]error{"jobs": jobErr, "workflows": workflowErr, "schedules": scheduleErr} {
			if kind := fault.KindOf(err); kind != fault.NotFound && kind != fault.Forbidden {
				return v.redirect(link(section, id))
			}
		}
	}
	return v.redirect(link("jobs") + "?idempotency_key=" + url.QueryEscape(v.field("q")))
}
