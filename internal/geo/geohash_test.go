package geo_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/testkit/shareddata"
)

func TestGeohashMatchesReference(t *testing.T) {
	for _, row := range shareddata.Rows(t, "reference/geohash_encode.csv") {
		hash := row.Point(t, "lat", "lon").Hash()
		bits, err := strconv.ParseUint(row["uint64_hex"], 0, 64)
		require.NoError(t, err)
		assert.Equal(t, row["geohash"], hash.Text(12))
		assert.Equal(t, bits, hash.Bits())
	}
}

func TestGeohashOfTheCorners(t *testing.T) {
	assert.Equal(t, "zzzzz", geo.Wrap(90, 180).Hash().Text(5))
	assert.Equal(t, "00000", geo.Wrap(-90, -180).Hash().Text(5))
}

func TestCellsNestAroundAHash(t *testing.T) {
	g := newGlobe()
	for range 2000 {
		p := g.point()
		hash := p.Hash()
		require.Equal(t, hash, geo.HashFromBits(hash.Bits()))
		require.Less(t, geo.Distance(p, hash.Point()), geo.Meters(0.0053))
		var cell geo.Cell
		for level := range geo.MaxLevel {
			require.Equal(t, hash.Cell(level), cell)
			require.True(t, cell.First().Bits() <= hash.Bits() && hash.Bits() <= cell.Last().Bits())
			cell = cell.Child(hash.Quadrant(level))
		}
		require.Equal(t, [2]geo.Hash{hash, hash}, [2]geo.Hash{cell.First(), cell.Last()})
	}
}
