package dashboard

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/queueflow/queueflow/shared/store"
)

// reach is how far back the charts look.
type reach struct {
	Name, Words string
	step        time.Duration
	periods     int
}

var reaches = []reach{
	{"1h", "hour", time.Minute, 60},
	{"6h", "6 hours", 5 * time.Minute, 72},
	{"24h", "24 hours", 20 * time.Minute, 72},
}

func (v *visit) reach() reach {
	return reaches[max(0, slices.IndexFunc(reaches, func(r reach) bool { return r.Name == v.field("range") }))]
}

// window ends with the period that is under way.
func (r reach) window() store.Window {
	start := time.Now().UTC().Truncate(r.step).Add(-time.Duration(r.periods-1) * r.step)
	return store.Window{Start: start, Step: r.step, Periods: r.periods}
}

// measure is something to chart. Its name is also its CSS class.
type measure struct {
	name string
	of   func(store.Period) int64
}

var (
	completed = measure{"completed", func(p store.Period) int64 { return p.Completed }}
	failed    = measure{"failed", func(p store.Period) int64 { return p.Failed }}
	retried   = measure{"retried", func(p store.Period) int64 { return p.Retried }}
	waiting   = measure{"waiting", func(p store.Period) int64 { return max(0, p.Waiting) }}
)

// plot is stacked bars, each one unit wide, in a box 100 high.
type plot struct {
	Width  int
	Top    int64
	Layers []layer
}

// layer is one measure's share of every bar, as an SVG path.
type layer struct{ Name, Path string }

func newPlot(periods []store.Period, measures ...measure) plot {
	var tallest int64
	for _, period := range periods {
		var height int64
		for _, m := range measures {
			height += m.of(period)
		}
		tallest = max(tallest, height)
	}
	p := plot{Width: len(periods), Top: roundUp(tallest)}
	stacked := make([]float64, len(periods))
	for _, m := range measures {
		var path strings.Builder
		for i, period := range periods {
			if n := m.of(period); n > 0 {
				height := max(1.5, 100*float64(n)/float64(p.Top)) // one in a million must still show
				stacked[i] += height
				fmt.Fprintf(&path, "M%d.12 %.1fh.76v%.1fh-.76z", i, 100-stacked[i], height)
			}
		}
		p.Layers = append(p.Layers, layer{m.name, path.String()})
	}
	return p
}

// roundUp returns a round number, no less than n, whose half is whole.
func roundUp(n int64) int64 {
	unit := int64(2 * math.Pow(10, math.Floor(math.Log10(float64(max(n, 2))/2))))
	return max(unit, (n+unit-1)/unit*unit)
}

// chart is a plot with axes, and a caption for each bar.
type chart struct {
	plot
	Title, Unit string
	Middle      int64
	Times       []string
	Captions    []string
}

func newChart(title, unit string, w store.Window, periods []store.Period, measures ...measure) chart {
	clock := func(period int) string { return w.Start.Add(time.Duration(period) * w.Step).Format("15:04") }
	c := chart{plot: newPlot(periods, measures...), Title: title, Unit: unit, Times: []string{clock(0), clock(w.Periods / 2), "now"}}
	c.Middle = c.Top / 2
	for i, period := range periods {
		caption := clock(i) + " UTC"
		for _, m := range measures {
			caption += " · " + count(m.of(period)) + " " + m.name
		}
		c.Captions = append(c.Captions, caption)
	}
	return c
}
