package geo_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"nearby/internal/geo"
)

func TestABlockHoldsEveryPatchThatItsWindowTouches(t *testing.T) {
	g := newGlobe()
	for i := range 200000 {
		from := g.point().Hash()
		origin, to, level := geo.NewOrigin(from), g.partner(from.Point()).Hash(), i%(geo.MaxLevel+1)
		b, patch := origin.Window(origin.Rank(to)).Block(to.Cell(level)), to.Patch(level)
		if column := patch%geo.PatchColumns - b.First%geo.PatchColumns; patch < b.First || patch-column > b.Last || column < 0 || column >= b.Width {
			t.Fatalf("from %v, the block %v at level %d lacks patch %d, of %v", from.Point(), b, level, patch, to.Point())
		}
	}
}

func TestABlockHoldsNoOtherPatch(t *testing.T) {
	// The cell is from 45° to 67.5° north, and from 0° to 45° east.
	at := geo.Wrap(52.52, 13.405).Hash()
	origin := geo.NewOrigin(at)
	for radius, want := range map[geo.Meters]geo.Block{
		1000:    {First: 3, Last: 3, Width: 1},
		150_000: {First: 3, Last: 3, Width: 2},
		450_000: {First: 0, Last: 6, Width: 2},
	} {
		assert.Equal(t, want, origin.Window(radius.Rank()).Block(at.Cell(3)), "within %.0f m", radius)
	}
}
