// Package shareddata gives tests the public data sets that live beside the
// checkout, in ../shared/data. A test that needs one skips where it is absent.
package shareddata

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
)

// Path returns where a data file is, or skips the test.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		tb.Skipf("the public data file %s is not in ../shared/data", name)
	}
	return path
}

// Row is one line of a CSV file, by header.
type Row map[string]string

// Rows reads a comma-separated data file.
func Rows(tb testing.TB, name string) []Row {
	tb.Helper()
	file, err := os.Open(Path(tb, name))
	require.NoError(tb, err)
	defer func() { require.NoError(tb, file.Close()) }()
	lines, err := csv.NewReader(file).ReadAll()
	require.NoError(tb, err)
	rows := make([]Row, len(lines)-1)
	for i, line := range lines[1:] {
		rows[i] = Row{}
		for j, header := range lines[0] {
			rows[i][header] = line[j]
		}
	}
	return rows
}

// Float returns a column as a number.
func (r Row) Float(tb testing.TB, column string) float64 {
	tb.Helper()
	f, err := strconv.ParseFloat(r[column], 64)
	require.NoError(tb, err)
	return f
}

// Point returns two columns as a point, wrapping the longitude.
func (r Row) Point(tb testing.TB, lat, lon string) geo.Point {
	tb.Helper()
	return geo.Wrap(geo.Degrees(r.Float(tb, lat)), geo.Degrees(r.Float(tb, lon)))
}
