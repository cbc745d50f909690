package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAnyGraphIsDrawnInOrderWithoutOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := make([]step, rapid.IntRange(1, 40).Draw(t, "steps"))
		for i := range steps {
			steps[i].Number = int32(i)
		}
		order := rapid.Permutation(steps).Draw(t, "order")
		for i := 1; i < len(order); i++ {
			for _, earlier := range rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 0, min(i, 3), rapid.ID).Draw(t, "dependencies") {
				node := &steps[order[earlier].Number].node
				node.Dependents = append(node.Dependents, order[i].Number)
			}
		}

		g := draw(steps)
		for i, b := range g.Boxes {
			require.True(t, b.X >= 0 && b.X+g.BoxWidth <= g.Width && b.Y >= boxHeight/2 && b.Y+boxHeight/2 <= g.Height, "box %d is inside", i)
			for _, other := range g.Boxes[:i] {
				require.True(t, b.X != other.X || max(b.Y-other.Y, other.Y-b.Y) > boxHeight, "box %d stands clear", i)
			}
			for _, number := range b.Step.node.Dependents {
				later := g.Boxes[number]
				require.Greater(t, later.X, b.X)
				require.True(t, strings.Contains(b.Edges+"M", fmt.Sprintf(" %d %dM", later.X, later.Y)), "an edge of %d ends at %d", i, number)
			}
		}
	})
}
