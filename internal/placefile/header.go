package placefile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Field is a part of a place that a column can give.
type Field string

// The fields. Every other column is an attribute.
const (
	ID             Field = "id"
	Name           Field = "name"
	Lat            Field = "lat"
	Lon            Field = "lon"
	DeliveryRadius Field = "delivery_radius_m"
)

// Fields lists the fields in the order that an export gives them.
var Fields = []Field{ID, Name, Lat, Lon, DeliveryRadius}

// Headers that an export uses to keep an attribute from being misread.
const (
	attributePrefix = "attributes."
	jsonSuffix      = ":json"
)

// spellings are the patterns of each field's header, surest first. They match
// the header's words, in lower case with a space between.
var spellings = map[Field][]*regexp.Regexp{
	Lat: patterns(
		`^(lat|latitude|latitud|breite|breitengrad|纬度|緯度|위도|широта)$`,
		`\b(lat|latitude|breitengrad)\b|latitude$|纬度|緯度`,
		`^((point|geo|gps|pos) ?)?y( ?(coord|coordinate|koordinate|坐标))?$`),
	Lon: patterns(
		`^(lon|lng|long|longitude|longitud|länge|laenge|längengrad|laengengrad|经度|經度|経度|경도|долгота)$`,
		`\b(lon|lng|longitude|längengrad)\b|\blong( deg| dd| e| w)?$|longitude$|经度|經度|経度`,
		`^((point|geo|gps|pos) ?)?x( ?(coord|coordinate|koordinate|坐标))?$`),
	Name: patterns(
		`^(name|名称|名稱|nom|nombre|nome|bezeichnung|название)$`,
		`^((store|shop|place|site|branch|location|station|business|poi) ?name|title|店名|(门店|店铺|网点|站点)名称?)$`,
		`\bname$|名称$`),
	ID: patterns(
		`^(id|编号|編號)$`,
		`^((store|shop|place|site|branch|location|station) ?(number|num|no|nr|code|#)|(门店|店铺|网点|站点)(编号|编码)|filial ?(nummer|nr))$`,
		`id$`),
	DeliveryRadius: patterns(`^delivery ?radius ?(m|meters|metres)$`),
}

var (
	// notID are words that merely end in those letters.
	notID = regexp.MustCompile(`(paid|valid|\b(grid|hybrid|madrid|android|covid|rapid|liquid|fluid|solid|ssid|kid|mid|aid|void))$`)
	// codeHeader names the columns whose digits are not quantities.
	codeHeader = regexp.MustCompile(`\b(zip|zip ?code|post ?code|postal ?code|plz|postleitzahl|tel|phone|telephone|telefon|fax)( number| no)?$|(邮编|邮政编码|电话|手机号?)$`)
	wordBreak  = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
)

func patterns(sources ...string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(sources))
	for i, source := range sources {
		compiled[i] = regexp.MustCompile(source)
	}
	return compiled
}

// words spells "Store_Number", "storeNumber" and "STORE NUMBER" alike.
func words(header string) string {
	if len(header) > 256 {
		return ""
	}
	header = strings.ToLower(wordBreak.ReplaceAllString(norm.NFKC.String(header), "$1 $2"))
	return strings.Join(strings.FieldsFunc(header, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '#'
	}), " ")
}

func (o Options) check() error {
	for field := range o.Columns {
		if spellings[field] == nil {
			return fmt.Errorf("--column cannot map %q; it maps id, name, lat, lon and delivery_radius_m", field)
		}
	}
	for _, field := range []Field{Lat, Lon} {
		if column, given := o.Columns[field]; column == "" && (given || o.NoHeader) {
			return fmt.Errorf("say which column holds %s, as in --column lat=2 --column lon=3", field)
		}
	}
	return nil
}

// lookUp returns the column that a header or a 1-based number names, or -1.
func lookUp(headers []string, column string) int {
	if number, err := strconv.Atoi(column); err == nil && number >= 1 && number <= len(headers) {
		return number - 1
	}
	column = norm.NFC.String(clean(column))
	if at := slices.Index(headers, column); at >= 0 {
		return at
	}
	return slices.IndexFunc(headers, func(h string) bool { return strings.EqualFold(h, column) })
}

// candidates returns the columns that could hold a field: the one that the user
// named, or else those whose headers spell it most surely.
func (o Options) candidates(field Field, headers []string) []int {
	if column, given := o.Columns[field]; given {
		if at := lookUp(headers, column); at >= 0 && column != "" {
			return []int{at}
		}
		return nil
	}
	spelled := make([]string, len(headers))
	for i, header := range headers {
		if !strings.HasPrefix(header, attributePrefix) && !strings.HasSuffix(header, jsonSuffix) {
			spelled[i] = strings.TrimLeft(words(header), "# ")
		}
	}
	for _, column := range o.Columns {
		if at := lookUp(headers, column); at >= 0 {
			spelled[at] = ""
		}
	}
	for rank, pattern := range spellings[field] {
		var found []int
		for i, s := range spelled {
			if pattern.MatchString(s) && (field != ID || !notID.MatchString(s)) {
				found = append(found, i)
			}
		}
		if field == ID && rank == len(spellings[ID])-1 {
			return found[:min(1, len(found))]
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// assign finds the column of each of the fields that has one.
func (o Options) assign(headers []string, fields ...Field) (map[Field]int, error) {
	columns := map[Field]int{}
	for _, field := range fields {
		switch found := o.candidates(field, headers); {
		case len(found) == 1:
			columns[field] = found[0]
		case len(found) > 1:
			return nil, fmt.Errorf("both %q (column %d) and %q (column %d) could be %s; choose one, as in --column %s=%d",
				headers[found[0]], found[0]+1, headers[found[1]], found[1]+1, field, field, found[0]+1)
		case o.Columns[field] != "":
			return nil, fmt.Errorf("--column %s=%s names no column; the file has %s", field, o.Columns[field], list(headers))
		}
	}
	lat, hasLat := columns[Lat]
	if lon, hasLon := columns[Lon]; hasLat && hasLon && lat == lon {
		return nil, fmt.Errorf("%q cannot be both lat and lon; map two columns with --column", headers[lat])
	}
	return columns, nil
}

// list quotes the first headers for a message.
func list(headers []string) string {
	quoted := make([]string, min(len(headers), 30))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.40q", headers[i])
	}
	return strings.Join(quoted, ", ")
}

// attributeName undoes what an export adds to an attribute's name.
func attributeName(header string) (name string, isJSON bool) {
	name, isJSON = strings.CutSuffix(header, jsonSuffix)
	return strings.TrimPrefix(name, attributePrefix), isJSON
}

// exportHeader returns a header that reads back as the attribute, and as no field.
func exportHeader(name string, isJSON bool) string {
	spelled := strings.TrimLeft(words(name), "# ")
	if strings.HasPrefix(name, attributePrefix) ||
		slices.ContainsFunc(Fields, func(f Field) bool { return spellings[f][0].MatchString(spelled) }) {
		name = attributePrefix + name
	}
	if isJSON {
		name += jsonSuffix
	}
	return name
}
