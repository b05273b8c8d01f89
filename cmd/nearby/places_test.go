package main

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/authz"
	"nearby/internal/testkit/apptest"
)

func TestImportAndExportCommands(t *testing.T) {
	s := apptest.Start(t)
	t.Setenv("NEARBY_TOKEN", s.Role(authz.Service).Token)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("shops.csv", []byte("Store Number;N;E;open\n007;52,5;13,4;true\n8;116;39;true\n007;52,5;13,4;TRUE\n007;52;13;true\n"), 0o600))
	run := func(line string) (output string, status int) {
		var out strings.Builder
		parser := kong.Must(new(commands), kong.Writers(&out, &out), kong.Exit(func(code int) { status = code }),
			kong.BindTo(t.Context(), (*context.Context)(nil)))
		command, err := parser.Parse(strings.Fields(line + " --collection shops --server " + s.URL()))
		require.NoError(t, err)
		if err := command.Run(); err != nil {
			return err.Error(), 1
		}
		return out.String(), status
	}
	expect := func(line string, wantStatus int, want string) {
		t.Helper()
		output, status := run(line)
		assert.Contains(t, output, want)
		assert.Equal(t, wantStatus, status, line)
	}

	expect("import shops.csv", 1, "shops.csv: no header names both latitude and longitude")
	const load = "import shops.csv --column lat=N --column lon=3"
	expect(load+" --dry-run", 2, "4 rows: 1 valid, 1 repeated, 2 rejected. This was a dry run")
	expect(load+" --all-or-nothing", 2, "Nothing was imported")
	expect("export out.csv", 1, "no such collection")
	assert.NoFileExists(t, "out.csv")

	expect(load, 2, `Reading text separated by semicolons:
  id                 "Store Number" (column 1)
  name               none
  lat                "N" (column 2)
  lon                "E" (column 3)
  attribute          "open": boolean
line 3: lat must be a number from -90 to 90; lat and lon may be swapped
line 5: id "007" repeats line 2 with other values; the first stays
4 rows: 1 imported, 1 repeated, 2 rejected.
`)
	expect("export", 0, "id,name,lat,lon,delivery_radius_m,open\n'007,,52.5,13.4,,true\n")
	expect("export out.xlsx", 1, "the formats are csv, tsv and geojson")
	expect("export out.GeoJSON", 0, "1 places exported")
	expect("import out.GeoJSON --all-or-nothing", 0, "1 rows: 1 imported, 0 repeated, 0 rejected.")
}
