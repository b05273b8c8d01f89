package privacy

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/person"
)

func testKeys(t testing.TB, letter string) *Keys {
	keys, err := NewKeys(strings.Repeat(letter, MinSecretLength))
	require.NoError(t, err)
	return keys
}

func testCloak(t testing.TB) *Cloak { return NewCloak(testKeys(t, "k"), DefaultConfig()) }

func testID(n int) person.ID { return person.IDFromHash(sha256.Sum256(fmt.Append(nil, n))) }

var awkward = []geo.Point{
	geo.Wrap(0, 0), geo.Wrap(40, -74), geo.Wrap(70, 25), geo.Wrap(90, 0), geo.Wrap(-90, 180),
	geo.Wrap(89.99, 180), geo.Wrap(0, 180), geo.Wrap(-65, -180),
}

func scatter(r *rand.Rand, p geo.Point, sigma float64) geo.Point {
	return p.Offset(geo.Meters(r.NormFloat64()*sigma), geo.Meters(r.NormFloat64()*sigma))
}

func TestDisplacementIsTheSameEverywhere(t *testing.T) {
	c, r := testCloak(t), rand.New(rand.NewPCG(1, 1))
	for _, centre := range awkward {
		for p, want := range map[Precision]float64{Standard: 300, Wide: 1530} {
			var off []float64
			for n := range 3000 {
				at := scatter(r, centre, float64(n%3)*700)
				off = append(off, float64(geo.Distance(at, c.Person(testID(n), FixAt(at), p).Point())))
			}
			slices.Sort(off)
			require.InEpsilon(t, want, off[len(off)/2], 0.08, "%v at %v", p, centre)
			require.LessOrEqual(t, off[len(off)-1], float64(c.Reach(p)))
		}
	}
}

func TestSnapFindsTheNearestSite(t *testing.T) {
	r, key := rand.New(rand.NewPCG(2, 2)), testKeys(t, "k").drawKey("test")
	for _, side := range []geo.Meters{400, 2000, 200_000} {
		l := newLattice(side)
		for n := range 1600 {
			p := scatter(r, awkward[n%len(awkward)], float64(side)*float64(n%5))
			d := openDraws(key, testID(n))
			sin, cos := math.Sincos(float64(p.Lat()) / radian)
			got := l.snap(d, bearings{float64(p.Lat()) / radian, float64(p.Lon()) / radian, cos, sin})
			found := geo.Distance(p, geo.Wrap(geo.Degrees(got.lat*radian), geo.Degrees(got.lon*radian)))

			nearest := geo.Antipode
			for row := max(0, got.cell.row-4); row < min(int32(len(l.columns)), got.cell.row+5); row++ {
				columns := l.columns[row]
				own := int32(float64(p.Lon()+180) / 360 * float64(columns))
				for step := int32(-16); step <= 16; step++ {
					col := (own + step + 16*columns) % columns
					north, east := l.within(d, cell{row, col})
					at := geo.Wrap(geo.Degrees((float64(row)+north)*l.height*radian-90), geo.Degrees((float64(col)+east)/float64(columns)*360-180))
					nearest = min(nearest, geo.Distance(p, at))
				}
			}
			d.close()
			require.InDelta(t, float64(nearest), float64(found), float64(side)*1e-5)
			require.LessOrEqual(t, found, math.Sqrt2*side)
		}
	}
}

func TestNoSeams(t *testing.T) {
	c := testCloak(t)
	for _, pair := range [][2]geo.Point{
		{geo.Wrap(90, 0), geo.Wrap(90, 135)},
		{geo.Wrap(-89.9999999, 10), geo.Wrap(-89.9999999, -170)},
		{geo.Wrap(40, 180), geo.Wrap(40, -180)},
		{geo.Wrap(-1, 179.9999999), geo.Wrap(-1, -179.9999999)},
	} {
		differ := 0
		for n := range 1000 {
			if c.Person(testID(n), FixAt(pair[0]), Standard) != c.Person(testID(n), FixAt(pair[1]), Standard) {
				differ++
			}
		}
		require.LessOrEqual(t, differ, 2, "%v", pair)
	}
}

func TestShiftIsGaussianAndDriftsSmoothly(t *testing.T) {
	c, r := testCloak(t), rand.New(rand.NewPCG(8, 8))
	shiftAt := func(n int, p geo.Point) complex128 {
		d := openDraws(c.people.standard, testID(n))
		defer d.close()
		to := c.standard.shift.apply(d, p)
		north, east := p.Toward(geo.Wrap(geo.Degrees(to.lat*radian), geo.Degrees(to.lon*radian)))
		return complex(float64(east), float64(north))
	}
	var lengths, nextDoor, acrossTown []float64
	for n := range 20_000 {
		p := geo.Wrap(geo.Degrees(r.Float64()*160-80), geo.Degrees(r.Float64()*360-180))
		here := shiftAt(n, p)
		lengths = append(lengths, cmplx.Abs(here))
		nextDoor = append(nextDoor, cmplx.Abs(shiftAt(n, p.Offset(60, 80))-here))
		acrossTown = append(acrossTown, cmplx.Abs(shiftAt(n, p.Offset(9000, 12_000))-here))
	}
	for _, values := range [][]float64{lengths, nextDoor, acrossTown} {
		slices.Sort(values)
	}
	for _, share := range []float64{0.1, 0.5, 0.9, 0.99} {
		want := floorShift * math.Sqrt(-2*math.Log(1-share*insideCut))
		require.InEpsilon(t, want, lengths[int(share*float64(len(lengths)))], 0.03)
	}
	require.Less(t, slices.Max(lengths), float64(cut*floorShift))
	require.Less(t, slices.Max(nextDoor), 80.0, "a jump would give a home on it two shifts")
	require.InEpsilon(t, math.Sqrt2*198, acrossTown[len(acrossTown)/2], 0.03, "distant shifts must be independent")
}

func TestOutputsAreAFewFixedPoints(t *testing.T) {
	c, r := testCloak(t), rand.New(rand.NewPCG(3, 3))
	for n, centre := range awkward {
		wide := map[Cloaked]Cloaked{}
		for range 3000 {
			f := FixAt(scatter(r, centre, 200))
			standard, w := c.Person(testID(n), f, Standard), c.Person(testID(n), f, Wide)
			if before, seen := wide[standard]; seen {
				require.Equal(t, before, w, "the wide point must follow from the standard one")
			}
			wide[standard] = w
		}
		require.Less(t, len(wide), 30)
		require.Greater(t, len(wide), 3)
	}
}

func TestOnlyTheSecretTheIDAndThePositionMatter(t *testing.T) {
	c, f := testCloak(t), FixAt(geo.Wrap(48.85, 2.35))
	at := c.Person(testID(1), f, Standard)
	require.Equal(t, at, testCloak(t).Person(testID(1), Fix{point: f.point, accuracy: 900, mocked: true}, Standard))
	require.NotEqual(t, at, c.Person(testID(2), f, Standard))
	require.NotEqual(t, at, c.Courier(testID(1), f, Standard))
	require.NotEqual(t, at, NewCloak(testKeys(t, "x"), DefaultConfig()).Person(testID(1), f, Standard))
}

// A change here gives everyone a second draw. It needs a new cloakVersion.
func TestGoldenCloak(t *testing.T) {
	c, r, sum := testCloak(t), rand.New(rand.NewPCG(4, 4)), sha256.New()
	for n := range 400 {
		f, p := FixAt(scatter(r, awkward[n%len(awkward)], 3000)), Precision(n/len(awkward)%2)
		fmt.Fprintln(sum, c.Person(testID(n), f, p).Hash().Text(9), c.Courier(testID(n), f, p).Hash().Text(9))
	}
	require.Equal(t, "v1 shift_sigma_m=170 cell_m=400 jitter_sigma_m=140 wide_scale=5", DefaultConfig().CloakID())
	require.Equal(t, "0edded0ee6f288caecf69a19", fmt.Sprintf("%x", sum.Sum(nil)[:12]))
}

func BenchmarkCloak(b *testing.B) {
	c, r := testCloak(b), rand.New(rand.NewPCG(5, 5))
	var ids [4096]person.ID
	var fixes [len(ids)]Fix
	for n := range ids {
		ids[n], fixes[n] = testID(n), FixAt(scatter(r, geo.Wrap(40, -74), 8000))
	}
	for _, p := range []Precision{Standard, Wide} {
		b.Run(p.String(), func(b *testing.B) {
			b.ReportAllocs()
			for n := 0; b.Loop(); n = (n + 1) % len(ids) {
				c.Person(ids[n], fixes[n], p)
			}
		})
	}
}
