package privacy

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"nearby/internal/geo"
)

func loadAreas(t testing.TB, c *Cloak, area AreaFile, text string) (*Areas, error) {
	area.File = filepath.Join(t.TempDir(), "area.geojson")
	require.NoError(t, os.WriteFile(area.File, []byte(text), 0o600))
	return LoadAreas(Config{Areas: []AreaFile{area}}, c)
}

func mustAreas(t testing.TB, c *Cloak, rule AreaRule, text string) *Areas {
	areas, err := loadAreas(t, c, AreaFile{Rule: rule}, text)
	require.NoError(t, err)
	return areas
}

func square(west, south, east, north float64) string {
	return fmt.Sprintf("[[%v,%v],[%v,%[2]v],[%[3]v,%v],[%[1]v,%[4]v],[%[1]v,%[2]v]]", west, south, east, north)
}

func polygonOf(rings ...string) string {
	return `{"type":"Polygon","coordinates":[` + strings.Join(rings, ",") + `]}`
}

func circle(centre geo.Point, radius float64, corners int) string {
	var ring [][2]geo.Degrees
	for i := range corners {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(corners))
		p := centre.Offset(geo.Meters(radius*sin), geo.Meters(radius*cos))
		ring = append(ring, [2]geo.Degrees{p.Lon(), p.Lat()})
	}
	text, _ := json.Marshal(ring)
	return string(text)
}

func TestEveryoneInsideATinyAreaIsCovered(t *testing.T) {
	c := testCloak(t)
	for _, p := range awkward {
		lat, lon := float64(p.Lat()), float64(p.Lon())
		text := polygonOf(square(lon-1e-5, max(lat-1e-5, -90), lon+1e-5, min(lat+1e-5, 90)))
		off, wide := mustAreas(t, c, RuleOff, text), mustAreas(t, c, RuleWide, text)
		for n := range 1000 {
			id, f, chosen := testID(n), FixAt(p), Precision(n%2)
			at, _, allowed := off.Place(id, f, chosen)
			require.False(t, allowed)
			require.Zero(t, at)
			at, shown, allowed := wide.Place(id, f, chosen)
			require.True(t, allowed && shown == Wide && at == c.Person(id, f, Wide))
			at, shown, allowed = wide.PlaceCourier(id, f, chosen)
			require.True(t, allowed && shown == Wide && at == c.Courier(id, f, Wide))
		}
	}
}

func TestAreasAreJudgedOnTheCloakedPointAlone(t *testing.T) {
	c, r := testCloak(t), rand.New(rand.NewPCG(6, 6))
	for _, centre := range []geo.Point{geo.Wrap(0, 30), geo.Wrap(70, 25)} {
		const outer, hole = 60_000, 30_000
		areas := mustAreas(t, c, RuleOff, polygonOf(circle(centre, outer, 2000), circle(centre, hole, 1000)))
		for n := range 10_000 {
			id, f, chosen := testID(n), FixAt(scatter(r, centre, 40_000)), Precision(n%2)
			want := c.Person(id, f, chosen)
			distance := geo.Distance(centre, want.Point())
			gap := max(distance-outer, hole-distance)
			at, shown, allowed := areas.Place(id, f, chosen)
			if gap < c.Reach(chosen)-1 {
				require.False(t, allowed)
			} else if gap > c.Reach(chosen)*1.01 {
				require.True(t, allowed && at == want && shown == chosen)
			}
		}
	}
}

func TestOffWinsWhereAreasOverlap(t *testing.T) {
	c, text := testCloak(t), `{"type":"MultiPolygon","coordinates":[[`+square(1, 1, 5, 5)+`],[`+square(2, 2, 6, 6)+`]]}`
	areas := mustAreas(t, c, RuleOff, text)
	areas.wide = mustAreas(t, c, RuleWide, text).wide
	_, _, allowed := areas.Place(testID(1), FixAt(geo.Wrap(3, 3)), Standard)
	require.False(t, allowed)
}

func TestAreaFilesAsPeopleSaveThem(t *testing.T) {
	c, plain := testCloak(t), polygonOf(square(-179, 10, -178, 11))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	feature := `{"type":"Feature","id":7,"properties":{"name":"caf` + "\xe9" + `"},"geometry":` + plain + "}"
	for name, text := range map[string]string{
		"bare":         plain,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(plain, ",", ",\r\n") + "\r\n",
		"UTF-16":       utf16,
		"collection":   `{"type":"FeatureCollection","crs":{"type":"name"},"bbox":[0,0,0,0],"features":[` + feature + `]}`,
		"geometries":   `{"type":"GeometryCollection","geometries":[` + plain + `]}`,
		"open, with z": polygonOf("[[-179,10,5],[-179,11,5],[-178,11,null],[-178,10,5]]"),
		"past 180":     polygonOf(square(179, 10, 182, 11)),
		"a whole band": polygonOf(square(-180, 10, 180, 11)),
	} {
		areas := mustAreas(t, c, RuleOff, text)
		for lat, want := range map[geo.Degrees]bool{10.5: false, 11.5: true} {
			_, _, allowed := areas.Place(testID(1), FixAt(geo.Wrap(lat, -178.5)), Standard)
			require.Equal(t, want, allowed, name)
		}
	}
}

func TestAreaInAnotherDatum(t *testing.T) {
	at := geo.Wrap(39.9, 116.4)
	written := geo.BD09.FromWGS84(at)
	areas, err := loadAreas(t, testCloak(t), AreaFile{Rule: RuleOff, Datum: geo.BD09}, polygonOf(circle(written, 20, 8)))
	require.NoError(t, err)
	require.True(t, areas.off.near(at, 1))
	require.False(t, areas.off.near(written, 1))
}

func TestBadAreaFilesSayWhy(t *testing.T) {
	c := testCloak(t)
	for text, want := range map[string]string{
		"":              "line 1 is not valid JSON",
		"{\n\"type\":,": "line 2 is not valid JSON",
		"[]":            "one GeoJSON",
		"null":          "no polygon",
		`{"type":"FeatureCollection","features":[]}`:                                   "no polygon",
		`{"type":"FeatureCollection","features":[{"type":"Feature","geometry":null}]}`: "feature 1: there is no polygon",
		`{"type":"Point","coordinates":[1,2]}`:                                         `"Point" encloses no area`,
		polygonOf(`[1,2]`):                                                             "nested as",
		polygonOf(`[[1,2],[3,4]]`):                                                     "at least 3",
		polygonOf(`[[1,2],[3,null],[4,4]]`):                                            "ring 1: position 2: it must be [lon, lat]",
		polygonOf(square(39, 116, 40, 117)):                                            "longitude first",
		polygonOf(square(530000, 180000, 531000, 181000)):                              "EPSG:4326",
		polygonOf(square(179, 1, -179, 2)):                                             "cut the polygon",
		strings.Repeat(`{"geometry":`, 20_000):                                         "depth",
	} {
		_, err := loadAreas(t, c, AreaFile{Rule: RuleOff}, text)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "area.geojson")
	}
	_, err := LoadAreas(Config{Areas: []AreaFile{{File: filepath.Join(t.TempDir(), "none"), Rule: RuleOff}}}, c)
	require.ErrorIs(t, err, os.ErrNotExist)
}

func BenchmarkPlace(b *testing.B) {
	c, r, centre := testCloak(b), rand.New(rand.NewPCG(7, 7)), geo.Wrap(40, -74)
	none, err := LoadAreas(DefaultConfig(), c)
	require.NoError(b, err)
	var many []string
	var fixes [4096]Fix
	for n := range fixes {
		fixes[n] = FixAt(scatter(r, centre, 100_000))
	}
	for range 10_000 {
		many = append(many, "["+circle(scatter(r, centre, 100_000), 50, 8)+"]")
	}
	for name, areas := range map[string]*Areas{
		"no areas":         none,
		"200,000 vertices": mustAreas(b, c, RuleOff, polygonOf(circle(centre, 100_000, 200_000))),
		"10,000 polygons":  mustAreas(b, c, RuleOff, `{"type":"MultiPolygon","coordinates":[`+strings.Join(many, ",")+`]}`),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			id := testID(1)
			for n := 0; b.Loop(); n = (n + 1) % len(fixes) {
				areas.Place(id, fixes[n], Standard)
			}
		})
	}
}
