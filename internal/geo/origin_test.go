package geo_test

import (
	"math"
	"testing"

	"nearby/internal/geo"
)

func TestRankAgreesWithDistance(t *testing.T) {
	g := newGlobe()
	for range 200000 {
		from := g.point().Hash()
		origin, to := geo.NewOrigin(from), g.partner(from.Point()).Hash()
		got, want := origin.Rank(to).Meters(), geo.Distance(from.Point(), to.Point())
		// The haversine flattens out at the antipode, and so loses digits there.
		tolerance := 1e-4
		if want > geo.Antipode-10000 {
			tolerance = 0.5
		}
		if !(math.Abs(float64(got-want)) <= tolerance) {
			t.Fatalf("from %v to %v: the rank gives %v, the distance is %v", from.Point(), to.Point(), got, want)
		}
	}
}

func TestCellBoundsHoldEveryHash(t *testing.T) {
	const rows = 0x5555555555555555
	g := newGlobe()
	for range 200000 {
		from := g.point().Hash()
		origin, member := geo.NewOrigin(from), g.partner(from.Point()).Hash()
		cell := member.Cell(g.IntN(geo.MaxLevel + 1))
		first, free := cell.First().Bits(), cell.First().Bits()^cell.Last().Bits()
		nearest, farthest := origin.Nearest(cell), origin.Farthest(cell)
		random := g.Uint64()
		for _, bits := range []uint64{
			0, rows, ^uint64(rows), math.MaxUint64, member.Bits(), from.Bits(),
			random, random & rows, random | rows, random &^ rows, random | ^uint64(rows),
		} {
			hash := geo.HashFromBits(first | bits&free)
			if rank := origin.Rank(hash); !(nearest <= rank && rank <= farthest) {
				t.Fatalf("from %v, %v at level %d has rank %v, outside [%v, %v]",
					from.Point(), hash.Point(), cell.Level(), rank, nearest, farthest)
			}
		}
	}
}

// Bounds that held but were loose would make every search a scan.
func TestCellBoundsAreTight(t *testing.T) {
	g := newGlobe()
	for range 20000 {
		from := geo.Wrap(g.degrees(70), g.degrees(180))
		origin, member := geo.NewOrigin(from.Hash()), from.Offset(geo.Meters(g.scale(0, 5)), geo.Meters(g.scale(0, 5)))
		cell := member.Hash().Cell(12 + g.IntN(16))
		diagonal := geo.Distance(cell.First().Point(), cell.Last().Point())
		if spread := origin.Farthest(cell).Meters() - origin.Nearest(cell).Meters(); spread > 2*diagonal {
			t.Fatalf("from %v, the bounds of a cell %v m across are %v m apart", from, diagonal, spread)
		}
	}
}

func TestAWindowHoldsItsCircleAndLittleElse(t *testing.T) {
	g := newGlobe()
	for range 200000 {
		from := g.point().Hash()
		origin, to := geo.NewOrigin(from), g.partner(from.Point()).Hash()
		rank := origin.Rank(to)
		if origin.Window(rank).Count(to) != 1 {
			t.Fatalf("from %v, the window of its own distance lacks %v", from.Point(), to.Point())
		}
		ordinary := math.Abs(float64(from.Point().Lat())) < 80 && rank.Meters() > 1 && rank.Meters() < 100_000
		if ordinary && origin.Window(rank/4).Count(to) != 0 {
			t.Fatalf("from %v, the window of half its distance holds %v", from.Point(), to.Point())
		}
	}
}

func TestTheAreasOfCellsAddUpToTheGlobe(t *testing.T) {
	const level = 6
	origin := geo.NewOrigin(geo.Wrap(48, 2).Hash())
	var sum geo.Rank
	for n := range uint64(1 << (2 * level)) {
		sum += origin.Area(geo.HashFromBits(n << (64 - 2*level)).Cell(level))
	}
	if math.Abs(float64(sum)-1) > 0.001 {
		t.Fatalf("the areas add up to %v", sum)
	}
}
