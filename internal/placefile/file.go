// Package placefile reads places from CSV, TSV, xlsx and GeoJSON files as people
// really save them, and writes files that read back the same.
package placefile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"nearby/internal/places"
)

// The limits of a file. One that passes them is refused whole, except that a
// line that is too long is only a bad row.
const (
	MaxRows       = 20_000_000
	maxColumns    = 1024
	maxRowBytes   = 1 << 20
	maxProperties = 10_000
)

// Options say how to read a file. The zero value works everything out from it.
type Options struct {
	// Encoding is a WHATWG label. A byte-order mark overrides it.
	Encoding string
	// Columns maps a field to a header, a 1-based column number, or "" for none.
	Columns  map[Field]string
	NoHeader bool
	Sheet    string
	// Decimal settles what 1,234 and 1.234 mean.
	Decimal Decimal
	// Text names the columns to keep as text, whatever they look like.
	Text []string
	// KeepOutliers accepts points at (0, 0), and those that look swapped or shifted.
	KeepOutliers bool
}

// Location is where a row is in its file.
type Location struct {
	Line int
	// Feature counts from 1 in GeoJSON, where many rows may share a line.
	Feature int
}

func (l Location) String() string {
	if l.Feature > 0 {
		return fmt.Sprintf("line %d (feature %d)", l.Line, l.Feature)
	}
	return fmt.Sprintf("line %d", l.Line)
}

// Row is a place, or why a row is not one.
type Row struct {
	Location
	Place places.Place
	Err   error
}

// draft is a row whose place has yet to be checked. An empty id is derived.
type draft struct {
	Location
	places.Draft
	err error
	// ragged says that the row's cells may be in the wrong columns.
	ragged bool
}

// format reads one kind of file, twice: first to learn what its columns hold.
type format interface {
	survey(*region) (Mapping, int, error)
	read(visit func(draft) error) error
	io.Closer
}

// File is a file that has been read through once, and found readable.
type File struct {
	Mapping Mapping
	// Rows is the number of rows that Read visits. Empty rows do not count.
	Rows int

	format format
	region *region
}

// Open surveys a file, whose format it tells from the contents. Memory does not
// grow with the rows of a CSV or GeoJSON file.
func Open(source *io.SectionReader, options Options) (*File, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	format, err := detect(source, options)
	if err != nil {
		return nil, err
	}
	f := &File{format: format, region: new(region)}
	if f.Mapping, f.Rows, err = format.survey(f.region); err == nil && f.Rows == 0 {
		err = errors.New("the file has no rows of places")
	}
	if err != nil {
		return nil, errors.Join(err, format.Close())
	}
	if f.region.settle(); options.KeepOutliers {
		f.region = nil
	}
	return f, nil
}

func detect(source *io.SectionReader, options Options) (format, error) {
	magic := make([]byte, 4)
	if _, err := source.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch string(magic) {
	case "PK\x03\x04":
		return openWorkbook(source, options)
	case "\xd0\xcf\x11\xe0":
		return nil, errors.New("the file is an old .xls workbook, or has a password; save it as .xlsx or CSV, without one")
	}
	if options.Sheet != "" {
		return nil, errors.New("--sheet is for workbooks, and the file is not one")
	}
	text, err := newText(source, options.Encoding)
	if err != nil {
		return nil, err
	}
	// The full pass meets any error again, and knows its line.
	head, err := io.ReadAll(io.LimitReader(text.open(), 64<<10))
	start := bytes.TrimLeft(head, "[ \t\r\n")
	switch {
	case len(bytes.TrimSpace(head)) == 0 && err == nil:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("{")):
		return &geoJSON{text: text, options: options}, nil
	}
	table, err := openDelimited(text, head, options)
	if err != nil && bytes.Contains(head, []byte(`"coordinates":`)) {
		err = errors.New("the file looks like GeoJSON, but something that is not JSON comes before it; remove that")
	}
	return table, err
}

// Read visits every row in order, until visit fails.
func (f *File) Read(visit func(Row) error) error {
	return f.format.read(func(d draft) error {
		row := Row{Location: d.Location, Err: d.err}
		if row.Err == nil && f.region != nil {
			row.Err = f.region.doubt(d.Point, d.ragged)
		}
		if row.Err == nil {
			row.Place, row.Err = d.place()
		}
		return visit(row)
	})
}

// Close removes whatever a workbook was unpacked into.
func (f *File) Close() error { return f.format.Close() }

func (d *draft) place() (places.Place, error) {
	if d.Name = norm.NFC.String(d.Name); d.ID == "" {
		d.ID = deriveID(&d.Draft)
	}
	return places.New(d.Draft)
}

// deriveID depends on what a row says, and not on its place in the file, the
// order of the columns, or the case and punctuation of their headers.
func deriveID(d *places.Draft) string {
	fold := func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}
	var facts []string
	for _, a := range d.Attributes {
		if a.Value.Kind() != places.KindNone {
			facts = append(facts, strings.Map(fold, a.Name)+"="+a.Value.JSON())
		}
	}
	slices.Sort(facts)
	for _, f := range []float64{float64(d.Point.Lat()), float64(d.Point.Lon()), float64(d.DeliveryRadius)} {
		facts = append(facts, places.Number(f).JSON())
	}
	sum := sha256.Sum256([]byte(strings.Join(append(facts, d.Name), "\n")))
	return "p" + hex.EncodeToString(sum[:10])
}

var errTooManyRows = fmt.Errorf("the file has more than %d rows; split it", MaxRows)
