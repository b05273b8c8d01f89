package placefile_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/htmlindex"

	"nearby/internal/placefile"
)

type (
	options = placefile.Options
	columns = map[placefile.Field]string
)

func open(content string, o options) (*placefile.File, error) {
	return placefile.Open(io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), o)
}

func rowsOf(tb testing.TB, content string, o options) []placefile.Row {
	tb.Helper()
	file, err := open(content, o)
	require.NoError(tb, err)
	var rows []placefile.Row
	require.NoError(tb, file.Read(func(row placefile.Row) error {
		rows = append(rows, row)
		return nil
	}))
	require.NoError(tb, file.Close())
	require.Len(tb, rows, file.Rows)
	return rows
}

// read gives each row as its JSON without quotes, or as its problem.
func read(tb testing.TB, content string, o options) (lines []string) {
	tb.Helper()
	for _, row := range rowsOf(tb, content, o) {
		if row.Err != nil {
			lines = append(lines, fmt.Sprintf("%v: %v", row.Location, row.Err))
			continue
		}
		line := fmt.Sprintf("%s|%s|%v,%v", row.Place.ID(), row.Place.Name(), row.Place.Point().Lat(), row.Place.Point().Lon())
		if radius := row.Place.DeliveryRadius(); radius > 0 {
			line += fmt.Sprintf("|%v m", radius)
		}
		for name, value := range row.Place.Attributes() {
			line += fmt.Sprintf("|%s=%s", name, value.JSON())
		}
		lines = append(lines, line)
	}
	return lines
}

func encode(tb testing.TB, label, text string) string {
	encoding, err := htmlindex.Get(label)
	require.NoError(tb, err)
	encoded, err := encoding.NewEncoder().String(text)
	require.NoError(tb, err)
	return encoded
}

const cleanCSV = "id,name,lat,lon,open,visits\n007,Café 1,52.52,13.405,true,1234.5\n8,\"B, C\",-33.87,-70.6,false,12\n"

func TestATableReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := []string{"007|Café 1|52.52,13.405|open=true|visits=1234.5", "8|B, C|-33.87,-70.6|open=false|visits=12"}
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	for name, content := range map[string]string{
		"clean":            cleanCSV,
		"byte-order mark":  "\ufeff" + cleanCSV,
		"UTF-16":           encode(t, "utf-16le", "\ufeff"+cleanCSV),
		"CRLF":             edit("\n", "\r\n"),
		"CR":               edit("\n", "\r"),
		"title":            "Our stores, lat and lon\nExported;today\n\n" + cleanCSV,
		"separator line":   "sep=,\n" + cleanCSV,
		"empty rows":       edit("\n", "\n,,,\n  \n"),
		"empty last cells": edit("\n", ",\n"),
		"ghost columns":    edit("\n", strings.Repeat(",", 16000)+"\n"),
		"spaces":           edit(", ", ", ", ",", ", "),
		"tabs":             edit(", ", ", ", ",", "\t"),
		"German":           edit(", ", ", ", ",", ";", "1234.5", "1.234,5", ".", ",", "true", "WAHR", "false", "FALSCH"),
		"quoted commas":    edit("52.52", `"52,52"`, "1234.5", `"1 234,5"`),
		"thousands":        edit("1234.5", `"1,234.5"`, ",12\n", ",1.2E1\n"),
		"headers":          edit("id,name,lat,lon", "Store Number,STORE_NAME, Latitude (WGS84) ,LNG"),
		"Chinese":          edit("id,name,lat,lon", "编号,名称,纬度,经度", "52.52", "５２．５２"),
		"GIS":              edit("id,name,lat,lon", "OBJECTID,Name,Y,X"),
		"typography":       edit("é ", "e\u0301\u00a0", "-", "\u2212"),
		"compass":          edit("52.52", "52.52°N", "-33.87", "33.87 S", "-70.6", "70°36'W"),
		"text formula":     edit("007", `="007"`, "\n8,", "\n"+`"=""8""",`),
		"apostrophe":       edit("007", "'007"),
	} {
		assert.Equal(t, want, read(t, content, options{}), name)
	}
	assert.Equal(t, want, read(t, encode(t, "gbk", cleanCSV), options{Encoding: "GBK"}))
	assert.Equal(t, want, read(t, encode(t, "windows-1252", cleanCSV), options{Encoding: "latin1"}))
}

func TestOneBadRowSinksNoOther(t *testing.T) {
	assert.Equal(t, []string{
		"1|two\nlines|52.5,13.4",
		"line 5: a cell opens a quote that is not closed",
		`3|12" Pizza|52.6,13.5`,
		"line 7: lat must be a number from -90 to 90; lat and lon may be swapped",
		"line 8: lat and lon look swapped: the place is far from the rest, and would be among them the other way round; --keep-outliers accepts it",
		`line 9: lat "n/a" is not a number of degrees`,
		"line 10: lon is empty",
		"line 11: lat must be a number from -90 to 90",
		"line 12: the row has 6 cells for 4 columns; a cell that holds the separator needs quotes",
		"line 13: id is empty",
		`line 14: id "1.23457E+11" was shortened by a spreadsheet; format the column as text and enter it again`,
		"line 15: lat and lon are both 0, which stands for a missing position; --keep-outliers accepts it",
		"line 16: the row is longer than 1048576 bytes",
		"line 17: lat and lon are swapped, going by their compass letters",
		"13|Tokyo|35.7,139.7", `14|say "hi"|51,12`, "15||50,11", "16||50,11", "17||50,11", "18||50,11",
	}, read(t, `id,name,lat,lon
1,"two
lines",52.5,13.4

2,"open,52.5,13.4
3,12" Pizza,52.6,13.5
4,,116.4,39.9
5,,13.4,52.5
6,,n/a,13
7,,52
8,,NaN,13
9,,52,5,13,4
,,52,13
1.23457E+11,,52,13
10,,0,0
11,`+strings.Repeat("x", 3<<20)+`,52,13
12,,13°E,52°N
13,Tokyo,35.7,139.7
14,"say ""hi""",51,12
15,,50,11
16,,50,11
17,,50,11
18,,50,11`, options{}))
}

func TestATotalIsNotAPlace(t *testing.T) {
	assert.Equal(t, []string{"a||10,20", "Total||11,21", "line 4: the row looks like a total, not a place"},
		read(t, "id,lat,lon\na,10,20\nTotal,11,21\nTotal:,21,41", options{}))
}

func TestOutliersCanBeKept(t *testing.T) {
	const content = "id,lat,lon\na,45,2\nb,46,3\nc,48,2\nd,2,45\n"
	assert.Contains(t, read(t, content, options{})[3], "look swapped")
	assert.Equal(t, "d||2,45", read(t, content, options{KeepOutliers: true})[3])
}

func TestAttributeTypes(t *testing.T) {
	for _, c := range []struct {
		header, cells string
		o             options
		want          string
	}{
		{"a", "01067;10115", options{}, `"01067" "10115"`},
		{"ZIP", "72756;10115", options{}, `"72756" "10115"`},
		{"a", "4.5;n/a;#N/A", options{}, `4.5 "n/a" "#N/A"`},
		{"a", "Shell;76;BP", options{}, `"Shell" "76" "BP"`},
		{"a", "TRUE;false;maybe", options{}, `true false "maybe"`},
		{"a", "1,234;2,5", options{}, `1.234 2.5`},
		{"a", "1,234;1,234,567", options{}, `1234 1234567`},
		{"a", "1.234;12", options{}, `1.234 12`},
		{"a", "1,234;12", options{}, `1234 12`},
		{"a", "1,234;12", options{Decimal: placefile.Comma}, `1.234 12`},
		{"a", "(5);6-;+7;0.5", options{}, `-5 -6 7 0.5`},
		{"a", "+4930123456;12345678901234567890", options{}, `"+4930123456" "12345678901234567890"`},
		{"a", "1.10;1.2", options{Text: []string{"A"}}, `"1.10" "1.2"`},
		{"a", "'s-Hertogenbosch;1.2.2024", options{}, `"'s-Hertogenbosch" "1.2.2024"`},
	} {
		content := "lat\tlon\t" + c.header + "\n1.5\t2\t" + strings.ReplaceAll(c.cells, ";", "\n1.5\t2\t")
		var got []string
		for _, row := range rowsOf(t, content, c.o) {
			for _, value := range row.Place.Attributes() {
				got = append(got, value.JSON())
			}
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.cells)
	}
	assert.Equal(t, []string{"a||1.5,2.5|1500 m"}, read(t, "id;lat;lon;delivery_radius_m\na;1,5;2,5;1.500\n", options{}))
}

func TestMapping(t *testing.T) {
	for _, c := range []struct {
		content string
		o       options
		want    string
	}{
		{"Paid,shopId,cityID,lat,lon\nx,y,z,1,2", options{}, `y||1,2|Paid="x"|cityID="z"`},
		{"City ID,Store #,lat,lon\nx,y,1,2", options{}, `y||1,2|City ID="x"`},
		{"id,lat,latitude,lon\na,1,2,3", options{Columns: columns{"lat": "LATITUDE"}}, "a||2,3|lat=1"},
		{"Title\nkey;N;E;a;a\nk;1;2;x;y", options{Columns: columns{"id": "1", "lat": "2", "lon": "E"}}, `k||1,2|a="x"|a_5="y"`},
		{"k;1,5;2,5;x", options{NoHeader: true, Columns: columns{"id": "1", "lat": "2", "lon": "3"}}, `k||1.5,2.5|column_4="x"`},
		{"id,Owner Name,lat,lon\na,x,1,2", options{Columns: columns{"name": ""}}, `a||1,2|Owner Name="x"`},
	} {
		assert.Equal(t, []string{c.want}, read(t, c.content, c.o), c.content)
	}
}

func TestDerivedIDsDependOnlyOnWhatARowSays(t *testing.T) {
	first := rowsOf(t, "name,lat,lon,floor\nA,1.5,2,1\nA,1.5,2,2\n", options{})
	again := rowsOf(t, "FLOOR;lon;lat;name\n2;2,0;1,50;A\n1;2;1,5;A\n", options{})
	assert.NotEqual(t, first[0].Place.ID(), first[1].Place.ID())
	assert.Equal(t, first[0].Place.ID(), again[1].Place.ID())
}

func TestARefusedFileSaysWhy(t *testing.T) {
	for _, c := range []struct {
		content string
		o       options
		want    string
	}{
		{"", options{}, "the file is empty"},
		{"lat,lon\n", options{}, "no rows"},
		{"a,b\n1,2", options{}, `start "a", "b"); map them with --column`},
		{"1,2\n3,4", options{Columns: columns{"lat": "1", "lon": "2"}}, "--no-header"},
		{"1,2", options{NoHeader: true}, "--column lat=2"},
		{"from_lat,to_lat,lon\n1,2,3", options{}, `both "from_lat" (column 1) and "to_lat" (column 2) could be lat; choose one, as in --column lat=1`},
		{"lat,lon\n1,2", options{Columns: columns{"id": "key"}}, "--column id=key names no column"},
		{"lat,lon\n1,2", options{Columns: columns{"lat": "north"}}, "--column lat=north names no column"},
		{"lat,lon\n1,2", options{Columns: columns{"alt": "1"}}, `cannot map "alt"`},
		{"lat;lon;n\n1;2;1,234", options{}, `line 2: "1,234" in column "n" is ambiguous; say --decimal point for 1234 or --decimal comma for 1.234`},
		{"lat;lon;n\n1.5;2;1,234", options{}, "ambiguous"},
		{encode(t, "gbk", "纬度,经度\n1,2"), options{}, "line 1 is not UTF-8; name the file's encoding, as in --encoding gbk"},
		{"lat,lon,a\n" + strings.Repeat("1,2,x\n", 20000) + "1,2,\xe9\n", options{}, "line 20002 is not UTF-8"},
		{"lat,lon,a\n1,2,\xff\xff", options{Encoding: "gbk"}, "line 2 is not in the encoding"},
		{encode(t, "utf-16le", "lat,lon\n1,2"), options{}, "--encoding utf-16le"},
		{"lat,lon", options{Encoding: "ansi"}, "not a known encoding"},
		{"lat,lon" + strings.Repeat(",a", 2000), options{}, "more than 1024 columns"},
		{"\xd0\xcf\x11\xe0....", options{}, "save it as .xlsx"},
		{"PK\x03\x04 cut short", options{}, "not an xlsx workbook"},
		{`{"features":[` + "\n" + `{"geometry":`, options{}, "line 2: the file ends before its JSON does"},
		{"{\n\"features\":[\n{},\n{]}", options{}, "the JSON is broken at or soon after line 3"},
		{`{"features":[{"a":"` + "\xe9" + `"}]}`, options{}, "--encoding"},
		{`{"features":[` + strings.Repeat("[", 100000), options{}, "exceeded max depth"},
		{`{"features":["` + strings.Repeat("x", 17<<20), options{}, "longer than 16 MiB"},
		{"// note\n" + `{"geometry":{"coordinates":[1,2]}}`, options{}, "looks like GeoJSON"},
		{`{"stores":[]}`, options{}, "not GeoJSON"},
	} {
		_, err := open(c.content, c.o)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestGeoJSON(t *testing.T) {
	point := `"geometry":{"type":"Point","coordinates":[13.4,52.5,30]}`
	assert.Equal(t, []string{
		`node/1|A|52.5,13.4|900 m|n=9007199254740993|o={"a":1.5}|tags=["x",1]|zip="0123"`,
		"7||52.5,13.4",
		`line 4 (feature 3): the geometry is a "Polygon", not a Point`,
		"line 4 (feature 4): the feature has no geometry",
		"line 5 (feature 5): the coordinates must be one [lon, lat]",
		"line 5 (feature 6): it is not a GeoJSON feature",
		"line 6 (feature 7): an attribute's value must not nest more than 8 deep",
	}, read(t, `{"features":[
{"id":"node/1",`+point+`,"properties":{"Name":"A","zip":"0123","n":9007199254740993,"tags":["x",1.0],"o":{"a":1.50},"none":null,"delivery_radius_m":900}},
{"id":7,`+point+`,"properties":null},
{"geometry":{"type":"Polygon","coordinates":[]}},{"geometry":null},
{"geometry":{"type":"Point","coordinates":[1]}},5,
{`+point+`,"properties":{"deep":[[[[[[[[[1]]]]]]]]]}}
],"type":"FeatureCollection"}`, options{}))

	feature := `{"type":"Feature",` + point + `,"properties":{"shop_id":"s1","city_id":2}}`
	for _, content := range []string{feature, "[" + feature + "]", "\ufeff" + feature + "\n"} {
		assert.Equal(t, []string{"s1||52.5,13.4|city_id=2"}, read(t, content, options{}))
	}
	assert.Equal(t, []string{`2||52.5,13.4|shop_id="s1"`}, read(t, feature, options{Columns: columns{"id": "city_id"}}))
}
