package placefile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"nearby/internal/geo"
)

// Decimal is the mark between a number's whole part and its fraction. The zero
// value is unknown.
type Decimal string

// The decimal marks.
const (
	Point Decimal = "point"
	Comma Decimal = "comma"
)

// clean trims what nobody sees around a cell, and makes no-break spaces plain.
func clean(cell string) string {
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\u200b' || r == '\ufeff' })
	return strings.ReplaceAll(cell, "\u00a0", " ")
}

// needsEscape reports whether a spreadsheet would run a text as a formula or
// change it, or whether Open would read it as anything but itself.
func needsEscape(text string) bool {
	text = strings.TrimLeft(text, "'")
	if text == "" {
		return false
	}
	_, isBool := parseBool(text)
	return strings.IndexAny(text, "=+-@＝＋－＠") == 0 || clean(text) != text || isBool || isCode(text) || parseNumber(text).ok()
}

// escape marks a text with a leading apostrophe, as spreadsheets do, if it needs one.
func escape(text string) string {
	if needsEscape(text) {
		return "'" + text
	}
	return text
}

// textFormula is how a file keeps Excel from reading a text as a number: ="007".
var textFormula = regexp.MustCompile(`^="((?:[^"]|"")*)"$`)

// unescape returns a cell's text, and whether it is marked as text. The apostrophe
// of 's-Hertogenbosch stays, because the rest would not have needed one.
func unescape(cell string) (text string, marked bool) {
	if strings.HasPrefix(cell, "'") && needsEscape(cell) {
		return cell[1:], true
	}
	if text = clean(cell); strings.HasPrefix(text, `="`) {
		if parts := textFormula.FindStringSubmatch(text); parts != nil {
			return clean(strings.ReplaceAll(parts[1], `""`, `"`)), true
		}
	}
	return text, false
}

func parseBool(text string) (value, ok bool) {
	for i, word := range [...]string{"true", "false", "wahr", "falsch", "vrai", "faux", "verdadero", "falso"} {
		if len(text) == len(word) && strings.EqualFold(text, word) {
			return i%2 == 0, true
		}
	}
	return false, false
}

// isCode reports whether text is digits that would not survive as a number.
func isCode(text string) bool {
	digits := strings.TrimPrefix(text, "+")
	return len(digits) > 1 && allDigits(digits) && (digits[0] == '0' || len(digits) > 15 || len(digits) > 6 && digits != text)
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return true
}

// number is what a cell means under each decimal mark, where it means anything.
type number struct {
	point, comma         float64
	withPoint, withComma bool
}

func (n number) ok() bool { return n.withPoint || n.withComma }

func (n number) ambiguous() bool { return n.withPoint && n.withComma && n.point != n.comma }

// under returns the number's value, by the given mark if it allows both.
func (n number) under(mark Decimal) float64 {
	if n.withComma && (mark == Comma || !n.withPoint) {
		return n.comma
	}
	return n.point
}

var typography = strings.NewReplacer("\u2212", "-", "\u2013", "-", "\u202f", " ", "\u2009", " ", "\u2019", "'")

// plain turns full-width digits and typographic signs into ASCII.
func plain(text string) string {
	for i := range len(text) {
		if text[i] >= 0x80 {
			return typography.Replace(width.Fold.String(text))
		}
	}
	return text
}

func parseNumber(text string) (n number) {
	if text == "" || len(text) > 100 || text[0] > '9' && text[0] < 0x80 || isCode(text) {
		return n
	}
	text, sign := plain(text), 1.0
	switch last := len(text) - 1; {
	case text[0] == '+':
		text = text[1:]
	case text[0] == '-':
		text, sign = text[1:], -1
	case text[last] == '-':
		text, sign = text[:last], -1
	case text[0] == '(' && text[last] == ')':
		text, sign = text[1:last], -1
	}
	n.point, n.withPoint = parseUnsigned(text, ".", ", '")
	n.comma, n.withComma = parseUnsigned(text, ",", ". '")
	n.point, n.comma = sign*n.point, sign*n.comma
	return n
}

// parseUnsigned reads digits that may be grouped in threes by one of the groupers.
func parseUnsigned(text, mark, groupers string) (float64, bool) {
	exponent := ""
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		text, exponent = text[:at], text[at:]
	}
	whole, fraction, _ := strings.Cut(text, mark)
	if at := strings.IndexAny(whole, groupers); at >= 0 {
		if at == 0 || at > 3 || whole[0] == '0' || exponent != "" || (len(whole)-at)%4 != 0 {
			return 0, false
		}
		size, grouper := len(whole), whole[at:at+1]
		for i := at; i < size; i += 4 {
			if whole[i] != grouper[0] {
				return 0, false
			}
		}
		if whole = strings.ReplaceAll(whole, grouper, ""); len(whole) != size-(size-at)/4 {
			return 0, false
		}
	}
	if !allDigits(whole) || !allDigits(fraction) || len(whole)+len(fraction) == 0 {
		return 0, false
	}
	f, err := strconv.ParseFloat(whole+"."+fraction+exponent, 64)
	return f, err == nil
}

// sexagesimal matches 52.52°N, N 52° 31.2' and 52°31'12"N.
var sexagesimal = regexp.MustCompile(
	`^([NSEW+-]?) ?([\d.]+) ?(?:[°º] ?(?:([\d.]+) ?['′] ?(?:([\d.]+) ?(?:["″”]|''|′′))?)?)? ?([NSEW]?)$`)

// parseDegrees reads a coordinate. Either mark is decimal, as none has thousands.
func parseDegrees(field Field, cell string) (geo.Degrees, error) {
	cell, _ = unescape(cell)
	if cell == "" {
		return 0, fmt.Errorf("%s is empty", field)
	}
	text := strings.ReplaceAll(plain(cell), ",", ".")
	if f, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "xX_") {
		return geo.Degrees(f), nil
	}
	notNumber := fmt.Errorf("%s %.40q is not a number of degrees", field, cell)
	parts := sexagesimal.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil || len(parts[1]+parts[5]) > 1 {
		return 0, notNumber
	}
	side, degrees := parts[1]+parts[5], 0.0
	for i, per := range [...]float64{1, 60, 3600} {
		f, err := strconv.ParseFloat("0"+parts[2+i], 64)
		if err != nil || i > 0 && f > 60 {
			return 0, notNumber
		}
		degrees += f / per
	}
	if strings.ContainsAny(side, map[Field]string{Lat: "EW", Lon: "NS"}[field]) {
		return 0, errors.New("lat and lon are swapped, going by their compass letters")
	}
	if strings.ContainsAny(side, "-SW") {
		degrees = -degrees
	}
	return geo.Degrees(degrees), nil
}

func parsePoint(latCell, lonCell string) (geo.Point, error) {
	lat, err := parseDegrees(Lat, latCell)
	if err != nil {
		return geo.Point{}, err
	}
	lon, err := parseDegrees(Lon, lonCell)
	if err != nil {
		return geo.Point{}, err
	}
	return geo.NewPoint(lat, lon)
}
