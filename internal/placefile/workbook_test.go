package placefile_test

import (
	"archive/zip"
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

func workbook(tb testing.TB) string {
	book := excelize.NewFile()
	_, err := book.NewSheet("Other")
	require.NoError(tb, err)
	require.NoError(tb, book.SetSheetRow("Other", "A1", &[]any{"id", "lat", "lon"}))
	require.NoError(tb, book.SetSheetRow("Other", "A2", &[]any{"b", "1,5", 2}))
	for cell, row := range map[string][]any{
		"A1": {"Our stores"},
		"B3": {"Store Number", "Latitude", "Longitude", "open", "since", "sales", "share"},
		"B4": {7, 52.520008, -13.404954, true, time.Date(2024, 3, 15, 0, 0, 0, 0, time.UTC), 1234.567, 0.25},
		"B6": {"008", "north", 1},
	} {
		require.NoError(tb, book.SetSheetRow("Sheet1", cell, &row))
	}
	for cell, format := range map[string]string{"B4": "00000", "C4": "0.00", "D4": `0.0"°"`, "F4": "yyyy-mm-dd", "G4": `"$"#,##0`, "H4": "0%"} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		require.NoError(tb, err)
		require.NoError(tb, book.SetCellStyle("Sheet1", cell, cell, style))
	}
	content, err := book.WriteToBuffer()
	require.NoError(tb, err)
	return content.String()
}

func TestAWorkbookGivesFullNumbersButShownCodesAndDates(t *testing.T) {
	content := workbook(t)
	assert.Equal(t, []string{
		`00007||52.520008,-13.404954|open=true|sales=1234.567|share=0.25|since="2024-03-15"`,
		`line 6: lat "north" is not a number of degrees`,
	}, read(t, content, options{}))
	assert.Equal(t, []string{"b||1.5,2"}, read(t, content, options{Sheet: "other"}))
	_, err := open(content, options{Sheet: "Third"})
	assert.ErrorContains(t, err, `--sheet takes one of ["Sheet1" "Other"]`)
}

func TestAWorkbookThatUnpacksTooFarIsRefused(t *testing.T) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/styles.xml", Method: zip.Deflate, UncompressedSize64: 1 << 30})
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	_, err = open(content.String(), options{})
	assert.ErrorContains(t, err, "unzip size exceeds")
}
