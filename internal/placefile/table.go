package placefile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"nearby/internal/geo"
	"nearby/internal/places"
)

// record is one row of a grid, or why it cannot be split into cells.
type record struct {
	line  int
	cells []string
	// width counts the cells, including empty ones that have been dropped.
	width int
	err   error
}

func (r record) cell(at int) string {
	if at < len(r.cells) {
		return r.cells[at]
	}
	return ""
}

// grid is rows of cells that can be read from the top any number of times.
type grid interface {
	scan(visit func(record) error) error
	io.Closer
}

// table is a format with a row for each place.
type table struct {
	grid
	kind    string
	options Options
	// typed says that the grid writes true numbers, with a point.
	typed bool
	// decimalUnknown says that the separator is one that decimal commas bring with them.
	decimalUnknown bool

	fit        fit
	headerLine int
	headers    []string
	fields     map[Field]int
	lat, lon   axis
	// usualWidth is how many cells most rows have.
	usualWidth int
	attributes []*column
	radius     *column
}

func filled(cell string) bool { return clean(cell) != "" }

// rows visits the rows below the header that are not empty.
func (t *table) rows(visit func(record) error) error {
	return t.scan(func(r record) error {
		if r.line <= t.headerLine || r.err == nil && !slices.ContainsFunc(r.cells, filled) {
			return nil
		}
		r.width = len(r.cells)
		// A spreadsheet that was formatted to its right edge saves every empty column.
		if len(r.cells) > maxColumns && !slices.ContainsFunc(r.cells[maxColumns:], filled) {
			r.cells = slices.Clone(r.cells[:maxColumns])
		}
		return visit(r)
	})
}

func (t *table) point(r record) (geo.Point, error) {
	if r.err != nil {
		return geo.Point{}, r.err
	}
	// In a workbook, a stray note beside the table moves no other cell.
	if width := len(t.headers); r.width > width && !t.typed && (r.width > t.usualWidth || slices.ContainsFunc(r.cells[width:], filled)) {
		return geo.Point{}, fmt.Errorf("the row has %d cells for %d columns; a cell that holds the separator needs quotes", r.width, width)
	}
	lat, err := t.lat.degrees(r)
	if err != nil {
		return geo.Point{}, err
	}
	lon, err := t.lon.degrees(r)
	if err != nil {
		return geo.Point{}, err
	}
	return geo.NewPoint(lat, lon)
}

// ragged reports whether a row may have lost or gained a cell. It may also only
// leave out its empty last cells, as some programs do.
func (t *table) ragged(r record) bool { return !t.typed && r.width != t.usualWidth }

func (t *table) survey(region *region) (Mapping, int, error) {
	columns := slices.Clone(t.attributes)
	if t.radius != nil {
		columns = append(columns, t.radius)
	}
	var file marks
	count := 0
	err := t.rows(func(r record) error {
		if count++; count > MaxRows {
			return errTooManyRows
		}
		if point, err := t.point(r); err == nil {
			if !t.ragged(r) {
				region.add(point)
			}
			t.lat.observe(r)
			t.lon.observe(r)
			for _, field := range [...]Field{Lat, Lon} {
				file.point += strings.Count(r.cell(t.fields[field]), ".")
				file.comma += strings.Count(r.cell(t.fields[field]), ",")
			}
			for _, c := range columns {
				c.observe(r.cell(c.at), r.line)
			}
		}
		return nil
	})
	if err == nil {
		err = cmp.Or(t.lat.settle(), t.lon.settle(), t.settle(columns, file))
	}
	return t.mapping(), count, err
}

// settle fixes each column's type and decimal mark. A number like 1,234 is read
// by the rest of its column, or else by the file's coordinates, and never by a guess.
func (t *table) settle(columns []*column, coordinates marks) error {
	for _, c := range columns {
		if c.settleKind(); c.kind != places.KindNumber && c != t.radius {
			continue
		}
		c.decimal = cmp.Or(t.options.Decimal, c.marks.only())
		withPoint, withComma := c.doubts[0], c.doubts[1]
		switch {
		case t.typed && withPoint.line > 0 && c.decimal == Comma:
			return fmt.Errorf("line %d: %q in column %q may be a number or a text with thousands; convert the whole column to numbers",
				withPoint.line, withPoint.cell, c.name)
		case c.decimal != "":
		case withComma.line == 0 && (t.typed || c.marks == marks{} && coordinates == marks{} && !t.decimalUnknown):
			c.decimal = Point
		case c.marks == marks{} && (withComma.line == 0 || !t.decimalUnknown && !t.typed || coordinates.only() == Comma):
			c.decimal = coordinates.only()
		}
		if d := cmp.Or(withComma, withPoint); c.decimal == "" && d.line > 0 {
			n := parseNumber(d.cell)
			return fmt.Errorf("line %d: %q in column %q is ambiguous; say --decimal point for %v or --decimal comma for %v",
				d.line, d.cell, c.name, n.point, n.comma)
		}
	}
	return nil
}

func (t *table) mapping() Mapping {
	m := Mapping{Format: t.kind, Fields: map[Field]string{}}
	for field, at := range t.fields {
		m.Fields[field] = fmt.Sprintf("column %d", at+1)
		if t.headers[at] != "" {
			m.Fields[field] = fmt.Sprintf("%q (column %d)", t.headers[at], at+1)
		}
	}
	for _, a := range []axis{t.lat, t.lon} {
		if a.reversed {
			m.Fields[a.field] += ", in degrees " + backward[a.field].name
		}
	}
	for _, c := range t.attributes {
		if c.header != "" || c.keepText || c.numbers+c.bools+c.texts > 0 {
			m.Attributes = append(m.Attributes, Column{c.name, c.describe()})
		}
	}
	return m
}

func (t *table) read(visit func(draft) error) error {
	var d draft
	var latitudes geo.Degrees
	return t.rows(func(r record) error {
		d = draft{Location: Location{Line: r.line}, Draft: places.Draft{Attributes: d.Attributes[:0]}, ragged: t.ragged(r)}
		d.err = t.fill(&d.Draft, r)
		// Total is also a chain of petrol stations, so the word alone proves nothing.
		if (d.err != nil || math.Abs(float64(d.Point.Lat()-latitudes)) < 1e-4) && saysTotal(r) {
			d.err = errors.New("the row looks like a total, not a place")
		}
		latitudes += d.Point.Lat()
		return visit(d)
	})
}

func saysTotal(r record) bool {
	label := words(r.cell(max(0, slices.IndexFunc(r.cells, filled))))
	return slices.Contains([]string{"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计"}, label)
}

// shortened is how a spreadsheet saves a long number, having dropped its last digits.
var shortened = regexp.MustCompile(`^\d[.,]\d{1,5}E\+\d\d$`)

func (t *table) fill(d *places.Draft, r record) (err error) {
	if d.Point, err = t.point(r); err != nil {
		return err
	}
	if at, ok := t.fields[ID]; ok {
		var marked bool
		switch d.ID, marked = unescape(r.cell(at)); {
		case d.ID == "":
			return errors.New("id is empty")
		case !marked && strings.Contains(d.ID, "E+") && shortened.MatchString(d.ID):
			return fmt.Errorf("id %q was shortened by a spreadsheet; format the column as text and enter it again", d.ID)
		}
	}
	if at, ok := t.fields[Name]; ok {
		d.Name, _ = unescape(r.cell(at))
	}
	if c := t.radius; c != nil && filled(r.cell(c.at)) {
		if d.DeliveryRadius, err = parseRadius(r.cell(c.at), c.decimal); err != nil {
			return err
		}
	}
	for _, c := range t.attributes {
		value, err := c.value(r.cell(c.at))
		if err != nil {
			return err
		}
		d.Attributes = append(d.Attributes, places.Attribute{Name: c.name, Value: value})
	}
	return nil
}

func parseRadius(cell string, mark Decimal) (geo.Meters, error) {
	n := parseNumber(clean(cell))
	if !n.ok() {
		return 0, fmt.Errorf("%s %.40q is not a number", DeliveryRadius, cell)
	}
	return geo.Meters(n.under(mark)), nil
}
