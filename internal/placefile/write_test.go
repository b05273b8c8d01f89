package placefile_test

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"nearby/internal/geo"
	"nearby/internal/placefile"
	"nearby/internal/places"
	"nearby/internal/testkit/shareddata"
)

func exports(t require.TestingT, all []places.Place) map[string]string {
	source := func(visit func(places.Place) error) error {
		for _, p := range all {
			require.NoError(t, visit(p))
		}
		return nil
	}
	files := map[string]string{}
	for _, format := range []string{"csv", "tsv", "geojson"} {
		write, err := placefile.WriterOf(format)
		require.NoError(t, err)
		var file strings.Builder
		require.NoError(t, write(&file, source))
		files[format] = file.String()
	}
	return files
}

func requireRoundTrip(t require.TestingT, all []places.Place) {
	for _, content := range exports(t, all) {
		file, err := open(content, options{KeepOutliers: true})
		require.NoError(t, err, content)
		var back []places.Place
		require.NoError(t, file.Read(func(row placefile.Row) error {
			back = append(back, row.Place)
			return row.Err
		}), "%.2000q", content)
		require.Equal(t, all, back, "%.2000q", content)
	}
}

var awkward = []string{
	"=1+1", "+49", "-", "@a", "'", "''=", "007", "7", "1,234", "1.234", "true", "WAHR", " a", "a\u00a0b", "a\nb", `"`, ",", ";", "\t",
	"n/a", "lat", "Name", "id", "zip", "attributes.", ":json", "é", "纬度", "1.23457E+11", "[1]", "x", "<b>",
}

func drawPlaces(t *rapid.T) []places.Place {
	text := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(awkward), 1, 2).Draw(t, "parts"), "")
	})
	value := rapid.OneOf(
		rapid.Map(text, places.Text), rapid.Map(rapid.Bool(), places.Bool), rapid.Map(rapid.Float64(), places.Number),
		rapid.Map(rapid.SampledFrom([]string{`""`, `"a\r\nb"`, `1.234`, `-12345678901234567890`, `["=a",1]`, `{"a":[null]}`}),
			func(source string) (v places.Value) {
				require.NoError(t, json.Unmarshal([]byte(source), &v))
				return v
			}))
	names := rapid.SliceOfNDistinct(text, 0, 4, rapid.ID).Draw(t, "names")
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) places.Place {
		d := places.Draft{
			ID:             text.Filter(func(id string) bool { return places.CheckID(id) == nil }).Draw(t, "id"),
			Name:           text.Draw(t, "name"),
			Point:          geo.Wrap(geo.Degrees(rapid.Float64Range(-90, 90).Draw(t, "lat")), geo.Degrees(rapid.Float64Range(-180, 180).Draw(t, "lon"))),
			DeliveryRadius: rapid.SampledFrom([]geo.Meters{0, 1.234, 3000}).Draw(t, "radius"),
		}
		for _, name := range names {
			if rapid.Bool().Draw(t, "has") {
				d.Attributes = append(d.Attributes, places.Attribute{Name: name, Value: value.Draw(t, "value")})
			}
		}
		p, err := places.New(d)
		require.NoError(t, err)
		return p
	}), 1, 4).Draw(t, "places")
}

func TestAnExportReadsBackTheSameAndHoldsNoFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := drawPlaces(t)
		requireRoundTrip(t, all)
		rows, err := csv.NewReader(strings.NewReader(exports(t, all)["csv"])).ReadAll()
		require.NoError(t, err)
		for _, row := range rows {
			for _, cell := range row {
				if _, err := strconv.ParseFloat(cell, 64); err != nil {
					require.NotEqual(t, 0, strings.IndexAny(cell, "=+-@\t\r"), cell)
				}
			}
		}
	})
}

func TestPublicFilesReadWhole(t *testing.T) {
	for name, want := range map[string]struct {
		rows     int
		id, name string
	}{
		"places/germany_stations_semicolon.csv": {6519, "", `"NAME" (column 4)`},
		"places/berlin_cafes_osm.geojson":       {1667, "the feature's id", `property "name"`},
		"places/walmart_us_1962_2006.csv":       {2992, `"storenum" (column 1)`, ""},
		"world_cities.csv":                      {32847, "", `"name" (column 1)`},
	} {
		content, err := os.ReadFile(shareddata.Path(t, name))
		require.NoError(t, err)
		file, err := open(string(content), options{})
		require.NoError(t, err)
		assert.Equal(t, want.id, file.Mapping.Fields[placefile.ID], name)
		assert.Equal(t, want.name, file.Mapping.Fields[placefile.Name], name)
		var all []places.Place
		require.NoError(t, file.Read(func(row placefile.Row) error {
			all = append(all, row.Place)
			return row.Err
		}), name)
		require.Len(t, all, want.rows, name)
		requireRoundTrip(t, all[:1000])
	}
}
