package placefile

import (
	"fmt"
	"regexp"
	"strings"

	"nearby/internal/geo"
)

// backward is how a header names the direction in which a coordinate is negative.
var backward = map[Field]struct {
	name, letter string
	// says matches a header that counts its degrees that way, as "Longitude (W)" does.
	says *regexp.Regexp
	// hints matches the words of one that may: south_lat can be the edge of a box.
	hints *regexp.Regexp
	// both matches the words of one that names the other direction too.
	both *regexp.Regexp
}{
	Lat: {"south", "S", saysDirection("S", "south", "南[纬緯]"), regexp.MustCompile(`\bsouth\b|^s | s$`), regexp.MustCompile(`\b(n|north)\b`)},
	Lon: {"west", "W", saysDirection("W", "west", "西[经經経]"), regexp.MustCompile(`\bwest\b|^w | w$`), regexp.MustCompile(`\b(e|east)\b`)},
}

func saysDirection(letter, word, chinese string) *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`(^|[ (\[（°º])(%s|(?i:%s)) ?[°º]?[)\]）]?$|(?i:(°|º|deg(rees)?)[ _.]?(%[1]s|%[2]s)\b)|%s`, letter, word, chinese))
}

// axis is the column of one coordinate.
type axis struct {
	field  Field
	at     int
	header string
	// reversed says that a number with no sign is south, or west. Unsure says that it may be.
	reversed, unsure bool
	// The first lines with a number that has no sign, and with a negative one.
	unsigned, negative int
}

func (t *table) newAxis(field Field) axis {
	a, b := axis{field: field, at: t.fields[field]}, backward[field]
	a.header = t.headers[a.at]
	if spelled := words(a.header); !b.both.MatchString(spelled) {
		_, named := t.options.Columns[field]
		a.reversed = b.says.MatchString(a.header)
		a.unsure = !a.reversed && !named && b.hints.MatchString(spelled)
	}
	return a
}

// degrees reads the coordinate. A cell's own compass letter beats the header's.
func (a *axis) degrees(r record) (geo.Degrees, error) {
	cell := r.cell(a.at)
	d, err := parseDegrees(a.field, cell)
	if a.reversed && d > 0 && !hasCompassLetter(cell) {
		d = -d
	}
	return d, err
}

func hasCompassLetter(cell string) bool {
	text, _ := unescape(cell)
	text = strings.ToUpper(plain(text))
	return strings.Trim(text, "NSEW") != text
}

func (a *axis) observe(r record) {
	if !a.reversed && !a.unsure || hasCompassLetter(r.cell(a.at)) {
		return
	}
	switch d, _ := parseDegrees(a.field, r.cell(a.at)); {
	case d > 0 && a.unsigned == 0:
		a.unsigned = r.line
	case d < 0 && a.negative == 0:
		a.negative = r.line
	}
}

// settle refuses a column whose numbers could lie in either hemisphere.
func (a *axis) settle() error {
	switch b := backward[a.field]; {
	case a.reversed && a.unsigned > 0 && a.negative > 0:
		return fmt.Errorf("column %q says %s, but line %d is positive and line %d negative; "+
			"call it %q, and make only the values that are %s negative", a.header, b.name, a.unsigned, a.negative, a.field, b.name)
	case a.unsure && a.unsigned > 0:
		return fmt.Errorf("column %q may count degrees %s; if it does, call it \"%s (%s)\", and if not, say --column %s=%d",
			a.header, b.name, a.field, b.letter, a.field, a.at+1)
	}
	return nil
}
