package placefile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// headRows is how many rows at the top of a table may hold its header.
const headRows = 50

// fit says how well a table's first rows read, to choose among separators.
type fit struct{ headed, points, columns int }

func (f fit) beats(other fit) bool {
	return slices.Compare([]int{f.points, f.headed, f.columns}, []int{other.points, other.headed, other.columns}) > 0
}

var errEnough = errors.New("enough rows")

// findLayout finds the header below any title, and the column of each field.
func (t *table) findLayout() error {
	var head []record
	err := t.rows(func(r record) error {
		if r.err == nil && len(r.cells) > maxColumns {
			t.fit.columns = len(r.cells)
			return fmt.Errorf("line %d has more than %d columns", r.line, maxColumns)
		}
		if head = append(head, r); len(head) == headRows {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	var widest []string
	for _, r := range head {
		if len(r.cells) > len(widest) {
			widest = r.cells
		}
	}
	t.fit.columns = len(widest)
	if t.options.NoHeader {
		t.headers = make([]string, len(widest))
	} else if at := t.findHeader(head); at >= 0 {
		t.fit.headed, t.headerLine, t.headers, head = 1, head[at].line, headersOf(head[at]), head[at+1:]
	} else {
		return t.noHeader(head, widest)
	}
	if t.fields, err = t.options.assign(t.headers, Fields...); err != nil {
		return err
	}
	t.lat, t.lon, t.usualWidth = t.newAxis(Lat), t.newAxis(Lon), usualWidth(head, len(t.headers))
	for _, r := range head {
		if _, err := t.point(r); err == nil {
			t.fit.points++
		}
	}
	return t.findAttributes()
}

// usualWidth returns the commonest width of the rows. Of two that are as common, it
// is the header's own, or else the one that comes first.
func usualWidth(rows []record, header int) int {
	counts := map[int]int{}
	for _, r := range rows {
		if r.err == nil {
			counts[r.width]++
		}
	}
	usual := header
	for _, r := range rows {
		if counts[r.width] > counts[usual] {
			usual = r.width
		}
	}
	return usual
}

func headersOf(r record) []string {
	headers := make([]string, len(r.cells))
	for i, cell := range r.cells {
		text, _ := unescape(cell)
		headers[i] = norm.NFC.String(text)
	}
	return headers
}

// findHeader returns the fullest row above the data that names both coordinates, or -1.
func (t *table) findHeader(head []record) int {
	best, most := -1, 0
	var bestLat, bestLon int
	for at, r := range head {
		if _, err := parsePoint(r.cell(bestLat), r.cell(bestLon)); best >= 0 && err == nil {
			break
		}
		headers := headersOf(r)
		lat, lon := t.options.candidates(Lat, headers), t.options.candidates(Lon, headers)
		if len(lat) == 0 || len(lon) == 0 || lat[0] == lon[0] || !isHeading(headers[lat[0]]) || !isHeading(headers[lon[0]]) {
			continue
		}
		if n := len(slices.DeleteFunc(headers, func(h string) bool { return h == "" })); n > most {
			best, most, bestLat, bestLon = at, n, lat[0], lon[0]
		}
	}
	return best
}

// isHeading tells a header from data, where the user named its column by number.
func isHeading(cell string) bool {
	_, err := parseDegrees(Lat, cell)
	return cell != "" && err != nil
}

func (t *table) noHeader(head []record, widest []string) error {
	if len(head) > 0 && head[0].err != nil {
		return fmt.Errorf("line %d: %w", head[0].line, head[0].err)
	}
	if slices.ContainsFunc(widest, func(cell string) bool { return strings.Contains(cell, "\x00") }) {
		return errors.New("the file is not text, or not UTF-8; name its encoding, as in --encoding utf-16le")
	}
	if _, err := t.options.assign(headersOf(record{cells: widest}), Lat, Lon); err != nil {
		return err
	}
	return fmt.Errorf("no header names both latitude and longitude (the columns start %s); "+
		"map them with --column lat=HEADER --column lon=HEADER, or by number with --no-header", list(widest))
}

// findAttributes makes an attribute of each column that gives no field.
func (t *table) findAttributes() error {
	taken := map[string]bool{}
	for at, header := range t.headers {
		c := &column{at: at, header: header, keepText: codeHeader.MatchString(words(header))}
		if c.name, c.isJSON = attributeName(header); c.name == "" {
			c.name = "column_" + strconv.Itoa(at+1)
		}
		if radius, ok := t.fields[DeliveryRadius]; ok && radius == at {
			t.radius = c
		}
		if slices.ContainsFunc(Fields, func(f Field) bool { column, ok := t.fields[f]; return ok && column == at }) {
			continue
		}
		for taken[c.name] {
			c.name += "_" + strconv.Itoa(at+1)
		}
		taken[c.name] = true
		t.attributes = append(t.attributes, c)
	}
	for _, name := range t.options.Text {
		at := lookUp(t.headers, name)
		if at < 0 {
			return fmt.Errorf("--text %s names no column; the file has %s", name, list(t.headers))
		}
		for _, c := range t.attributes {
			c.keepText = c.keepText || c.at == at
		}
	}
	return nil
}
