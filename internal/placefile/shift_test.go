package placefile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARowWhoseCellsHaveShiftedIsRejected(t *testing.T) {
	const addresses, ratings = "id,name,address,lat,lon,note\n1,A,Ring 1,52.5,13.4,x\n3,C,Ring 3,52.5,13.4,\n", "id,name,lat,lon,rating\n1,A,52.5,13.4,4\n3,C,52.5,13.4,\n"
	for _, c := range []struct{ top, row, want string }{
		{addresses, "2,B,Calle Mayor, 45,52.52,13.42,", "holds the separator needs quotes"},
		{ratings, "2,B,52,52,13.42,", "holds the separator needs quotes"},
		{ratings, "2,52.52,13.42,4.5", "far from the rest"},
		{ratings, "2,B,52.52,13.42", "2|B|52.52,13.42"},
		{ratings, "2,B,35.7,139.7,", "2|B|35.7,139.7"},
		{"id,name,address,lat,lon,note\n1,A,Ring 1,52.5,13.4\n3,C,Ring 3,52.5,13.4\n", "2,B,Calle Mayor, 45,52.52,13.42", "line 4: the row has "},
	} {
		for _, end := range []string{"\n", ",\n", strings.Repeat(",", 2000) + "\n"} {
			content := strings.ReplaceAll(c.top+c.row+"\n", "\n", end)
			for _, content := range []string{content, strings.Replace(content, end, "\n", 1)} {
				lines := read(t, content, options{})
				assert.Contains(t, lines[0], "1|A|52.5,13.4", c.row)
				assert.Contains(t, lines[len(lines)-1], c.want, c.row)
			}
		}
	}
	assert.Equal(t, "2|B|35.7,139.7", read(t, ratings+"2,B,35.7,139.7", options{KeepOutliers: true})[2])
	bare := options{NoHeader: true, Columns: columns{"lat": "2", "lon": "3"}}
	assert.Contains(t, read(t, "a,52.5,13.4\nb,52.5,13.4\nMayor, 45,52.52,13.42", bare)[2], "far from the rest")
}

func TestAHeadersCompassLetter(t *testing.T) {
	for content, want := range map[string]string{
		"Latitude (N),Longitude (W)\na,40.7,74.0":       "40.7,-74",
		"Lat °S,Lon [degrees west]\na,33.9,70.6":        "-33.9,-70.6",
		"Lat S,Long (W)\na,-33.9,-70.6":                 "-33.9,-70.6",
		"Lat (S),Lon (W)\na,52.5N,13.4 E":               "52.5,13.4",
		"Latitude (N/S),Longitude (E or W)\na,52.5,1.5": "52.5,1.5",
		"Store's Latitude,lon_w\na,40.7,-74":            "40.7,-74",
	} {
		assert.Equal(t, []string{"a||" + want}, read(t, "id,"+content, options{}), content)
	}
	for content, want := range map[string]string{
		"lat,Longitude (W)\n40,74\n52,-13": "line 2 is positive and line 3 negative",
		"south_lat,lon\n52,13":             `call it "lat (S)", and if not, say --column lat=1`,
	} {
		_, err := open(content, options{})
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, []string{"a||52,13"}, read(t, "id,south_lat,lon\na,52,13", options{Columns: columns{"lat": "2"}}))
}
