package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"
)

// The measures of a graph, in pixels. The page draws a box to the same height.
const (
	boxHeight, boxPadding = 48, 32
	columnGap, rowGap     = 34, 12
	margin                = 16

	// A box is as wide as the longest name, counted between these many characters.
	characterWidth, minCharacters, maxCharacters = 8, 13, 24

	// Any wider, and it cannot be read when it is shrunk to fit a desktop's window.
	compactWidth = 1700
)

// graph is steps laid out in columns, each to the right of all that it depends on.
type graph struct {
	Width, Height       int
	BoxWidth, TextWidth int
	Boxes               []*box
}

// Compact reports whether the graph should start out fitted to the window.
func (g *graph) Compact() bool { return g.Width <= compactWidth }

// box is a step's place, or with no step a gap through which an edge crosses a column.
type box struct {
	Step  *step
	X, Y  int    // Y is its middle
	Edges string // from it to its dependents, as an SVG path

	source        *box   // the step's box that an edge leaving here began at
	before, after []*box // those that it is joined to, in the columns on either side
}

func join(from, to *box) { from.after, to.before = append(from.after, to), append(to.before, from) }

func (b *box) height() int {
	if b.Step == nil {
		return 0
	}
	return boxHeight
}

// depths returns the length of the longest path to each vertex of an acyclic graph, and how many lengths there are.
func depths(dependents [][]int32) (depth []int, levels int) {
	depth, unmet := make([]int, len(dependents)), make([]int, len(dependents))
	for _, later := range dependents {
		for _, i := range later {
			unmet[i]++
		}
	}
	var ready []int32
	for i, n := range unmet {
		if n == 0 {
			ready = append(ready, int32(i))
		}
	}
	for ; len(ready) > 0; ready = ready[1:] {
		levels = max(levels, depth[ready[0]]+1)
		for _, i := range dependents[ready[0]] {
			depth[i] = max(depth[i], depth[ready[0]]+1)
			if unmet[i]--; unmet[i] == 0 {
				ready = append(ready, i)
			}
		}
	}
	return depth, levels
}

// draw lays out some of a workflow's steps, and the edges among them. Only their order and their
// edges decide where they go, so nothing moves as the workflow runs.
func draw(steps []step) *graph {
	if len(steps) == 0 {
		return nil
	}
	characters := minCharacters
	for _, s := range steps {
		characters = min(max(characters, utf8.RuneCountInString(s.Name)), maxCharacters)
	}
	g := &graph{TextWidth: characters * characterWidth, BoxWidth: characters*characterWidth + boxPadding}
	columns := g.arrange(steps)
	align(columns)
	top, bottom := columns[0][0].Y, columns[0][0].Y
	for i, column := range columns {
		for _, b := range column {
			b.X = margin + i*(g.BoxWidth+columnGap)
		}
		top, bottom = min(top, column[0].Y), max(bottom, column[len(column)-1].Y)
	}
	const border = margin + boxHeight/2
	g.Width, g.Height = 2*margin+len(columns)*(g.BoxWidth+columnGap)-columnGap, bottom-top+2*border
	for _, b := range slices.Concat(columns...) {
		b.Y += border - top
		for _, from := range b.before {
			x, bend := from.X+g.BoxWidth, from.X+g.BoxWidth+columnGap/2
			from.source.Edges += fmt.Sprintf("M%d %dC%d %[2]d %[3]d %[4]d %d %[4]d", x, from.Y, bend, b.Y, b.X)
		}
		if b.Step == nil {
			b.source.Edges += fmt.Sprintf("M%d %dh%d", b.X, b.Y, g.BoxWidth)
		}
	}
	return g
}

// arrange gives each step a box in a column. All of a step's long edges share one gap in each column that they cross.
func (g *graph) arrange(steps []step) (columns [][]*box) {
	position := make(map[int32]int32, len(steps))
	for i, s := range steps {
		position[s.Number] = int32(i)
	}
	dependents := make([][]int32, len(steps))
	for i, s := range steps {
		for _, number := range s.node.Dependents {
			if later, drawn := position[number]; drawn {
				dependents[i] = append(dependents[i], later)
			}
		}
	}
	depth, levels := depths(dependents)

	columns = make([][]*box, levels)
	for i := range steps {
		b := &box{Step: &steps[i]}
		b.source, g.Boxes, columns[depth[i]] = b, append(g.Boxes, b), append(columns[depth[i]], b)
	}
	for i, source := range g.Boxes {
		trail := []*box{source}
		for _, later := range dependents[i] {
			for column := depth[i] + len(trail); column < depth[later]; column++ {
				gap := &box{source: source}
				join(trail[len(trail)-1], gap)
				trail, columns[column] = append(trail, gap), append(columns[column], gap)
			}
			join(trail[depth[later]-depth[i]-1], g.Boxes[later])
		}
	}
	return columns
}

// align settles the columns from left to right, then spreads those before the fullest to meet it.
func align(columns [][]*box) {
	fullest := 0
	for i, column := range columns {
		settle(column, func(b *box) []*box { return b.before })
		if len(column) > len(columns[fullest]) {
			fullest = i
		}
	}
	for _, column := range slices.Backward(columns[:fullest]) {
		settle(column, func(b *box) []*box { return b.after })
	}
}

// settle puts each box of a column level with those that it is joined to, as nearly as the others allow.
func settle(column []*box, joined func(*box) []*box) {
	for _, b := range column {
		sum := 0
		for _, other := range joined(b) {
			sum += other.Y
		}
		if n := len(joined(b)); n > 0 {
			b.Y = sum / n
		}
	}
	slices.SortStableFunc(column, func(a, b *box) int { return cmp.Compare(a.Y, b.Y) })
	pushed := 0
	for i, b := range column[1:] {
		above := column[i]
		y := max(b.Y, above.Y+(above.height()+b.height())/2+rowGap)
		pushed, b.Y = pushed+y-b.Y, y
	}
	for _, b := range column {
		b.Y -= pushed / len(column)
	}
}
