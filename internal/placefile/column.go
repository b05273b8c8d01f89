package placefile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"nearby/internal/places"
)

// marks counts the numbers that can be read with only one decimal mark.
type marks struct{ point, comma int }

// only returns the mark that all the evidence is for.
func (m marks) only() Decimal {
	switch {
	case m.point > 0 && m.comma == 0:
		return Point
	case m.comma > 0 && m.point == 0:
		return Comma
	}
	return ""
}

// column is an attribute of a table. Its type is the one that most of its cells
// have, so that one "n/a" does not cost a column of numbers its filters, and one
// brand called "76" does not become a number.
type column struct {
	at       int
	header   string
	name     string
	isJSON   bool
	keepText bool

	numbers, bools, texts int
	marks                 marks
	// doubts are the first cells like 1.234 and like 1,234.
	doubts [2]doubt

	kind    places.Kind
	decimal Decimal
}

type doubt struct {
	line int
	cell string
}

var placeholders = []string{"", "-", "--", "?", "na", "n/a", "nan", "null", "none", "unknown", "tbd"}

func (c *column) observe(cell string, line int) {
	text, marked := unescape(cell)
	if c.keepText || c.isJSON || text == "" {
		return
	}
	n := parseNumber(text)
	_, isBool := parseBool(text)
	switch {
	case marked:
		c.texts++
	case isCode(text):
		c.keepText = true
	case isBool:
		c.bools++
	case n.ok():
		c.numbers++
		c.weigh(n, text, line)
	case text[0] != '#' && !slices.ContainsFunc(placeholders, func(p string) bool { return strings.EqualFold(p, text) }):
		c.texts++
	}
}

func (c *column) weigh(n number, text string, line int) {
	switch {
	case n.ambiguous():
		if d := &c.doubts[strings.Count(text, ",")]; d.line == 0 {
			*d = doubt{line, strings.Clone(text)}
		}
	case !n.withComma:
		c.marks.point++
	case !n.withPoint:
		c.marks.comma++
	}
}

func (c *column) settleKind() {
	switch {
	case c.keepText:
		c.kind = places.KindText
	case c.numbers > c.texts+c.bools:
		c.kind = places.KindNumber
	case c.bools > c.texts+c.numbers:
		c.kind = places.KindBool
	default:
		c.kind = places.KindText
	}
}

// describe names the column's type, for the user to check.
func (c *column) describe() string {
	kind, others := "text", 0
	switch {
	case c.isJSON:
		kind = "JSON"
	case c.kind == places.KindNumber:
		kind, others = "number", c.texts+c.bools
	case c.kind == places.KindBool:
		kind, others = "boolean", c.texts+c.numbers
	}
	if others > 0 {
		return fmt.Sprintf("%s, but text in %d of the rows", kind, others)
	}
	return kind
}

// value reads a cell. One that does not fit its column's type stays text.
func (c *column) value(cell string) (places.Value, error) {
	text, marked := unescape(cell)
	switch {
	case text == "":
		return places.Value{}, nil
	case c.isJSON:
		var v places.Value
		if err := json.Unmarshal([]byte(text), &v); err != nil {
			return v, fmt.Errorf("%q: %w", c.header, err)
		}
		return v, nil
	case marked:
	case c.kind == places.KindNumber:
		if n := parseNumber(text); n.ok() {
			return places.Number(n.under(c.decimal)), nil
		}
	case c.kind == places.KindBool:
		if b, ok := parseBool(text); ok {
			return places.Bool(b), nil
		}
	}
	return places.Text(text), nil
}
