package placefile_test

import (
	"archive/zip"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/placefile"
	"nearby/internal/places"
)

// requireSound holds for any file: it is refused, or every row is accounted for,
// and the places among them survive an export.
func requireSound(t *testing.T, content string) {
	file, err := open(content, options{})
	if err != nil {
		return
	}
	defer file.Close()
	var valid []places.Place
	rows := 0
	require.NoError(t, file.Read(func(row placefile.Row) error {
		if rows++; row.Err == nil && !strings.Contains(row.Place.Name(), "\r") {
			valid = append(valid, row.Place)
		}
		return nil
	}))
	require.Equal(t, file.Rows, rows)
	if valid != nil {
		requireRoundTrip(t, valid)
	}
}

func FuzzText(f *testing.F) {
	f.Add(cleanCSV)
	f.Add("Title\n\n编号;纬度;经度;n;a:json;delivery_radius_m\r\n'01;1,5;2°3'E;1.234,5;[1];5\r\n\"a\nb\";1;\"2")
	f.Add(`{"features":[{"id":1,"geometry":{"type":"Point","coordinates":[1,2]},"properties":{"name":"a","b":[{"c":1e3}]}}]}`)
	f.Fuzz(requireSound)
}

// FuzzSheet changes a workbook's sheet inside the archive, whose checksums would refuse any other change.
func FuzzSheet(f *testing.F) {
	const sheet = "xl/worksheets/sheet1.xml"
	book := workbook(f)
	parts, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	require.NoError(f, err)
	part, err := parts.Open(sheet)
	require.NoError(f, err)
	seed, err := io.ReadAll(part)
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, xml []byte) {
		var content strings.Builder
		archive := zip.NewWriter(&content)
		for _, part := range parts.File {
			if part.Name != sheet {
				require.NoError(t, archive.Copy(part))
			}
		}
		part, err := archive.CreateHeader(&zip.FileHeader{Name: sheet})
		require.NoError(t, err)
		_, err = part.Write(xml)
		require.NoError(t, err)
		require.NoError(t, archive.Close())
		requireSound(t, content.String())
	})
}
