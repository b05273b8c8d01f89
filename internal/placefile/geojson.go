package placefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nearby/internal/geo"
	"nearby/internal/places"
)

// geoJSON is a format with a Point feature for each place. JSON has types of its
// own, so properties are taken as they are.
type geoJSON struct {
	text    text
	options Options
	// fields names the property of each field that has one.
	fields map[Field]string
}

type feature struct {
	ID       featureID
	Geometry *struct {
		Type        string
		Coordinates json.RawMessage
	}
	Properties properties
}

// properties keeps its order, in which the leftmost id is found.
type properties []places.Attribute

func (p *properties) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	// Some writers give an empty list for no properties.
	if token, _ := decoder.Token(); token != json.Delim('{') && token != nil && string(data) != "[]" {
		return errors.New("properties must be an object")
	}
	for decoder.More() {
		if len(*p) == maxColumns {
			return fmt.Errorf("the feature has more than %d properties", maxColumns)
		}
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		a := places.Attribute{Name: fmt.Sprint(key)}
		if err := decoder.Decode(&a.Value); err != nil {
			return err
		}
		*p = append(*p, a)
	}
	return nil
}

func parseFeature(data []byte) (f feature, point geo.Point, err error) {
	err = json.Unmarshal(data, &f)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		err = errors.New("it is not a GeoJSON feature")
	}
	if err != nil {
		return f, point, err
	}
	if f.Geometry == nil {
		return f, point, errors.New("the feature has no geometry")
	}
	positions := [][]places.Value{nil}
	switch kind := strings.ToLower(f.Geometry.Type); {
	case strings.HasSuffix(kind, "point") && len(f.Geometry.Coordinates) > 4<<10:
	case kind == "point":
		err = json.Unmarshal(f.Geometry.Coordinates, &positions[0])
	case kind == "multipoint":
		err = json.Unmarshal(f.Geometry.Coordinates, &positions)
	default:
		return f, point, fmt.Errorf("the geometry is a %.40q, not a Point", f.Geometry.Type)
	}
	if err != nil || len(positions) != 1 || len(positions[0]) < 2 {
		return f, point, errors.New("the coordinates must be one [lon, lat]")
	}
	point, err = parsePoint(positions[0][1].String(), positions[0][0].String())
	return f, point, err
}

func (*geoJSON) Close() error { return nil }

// tally is what a survey learns of one property.
type tally struct {
	count int
	kinds [places.KindObject + 1]bool
}

func (t *tally) describe() string {
	var kinds []string
	for kind, name := range [...]string{"", "text", "number", "boolean", "list", "object"} {
		if t.kinds[kind] && name != "" {
			kinds = append(kinds, name)
		}
	}
	return strings.Join(kinds, " or ")
}

func (g *geoJSON) survey(region *region) (Mapping, int, error) {
	if g.options.Columns[Lat]+g.options.Columns[Lon] != "" || g.options.Text != nil {
		return Mapping{}, 0, errors.New("GeoJSON has its own coordinates and types, so --text and --column lat or lon do not apply")
	}
	var names []string
	tallies, count, valid, withID := map[string]*tally{}, 0, 0, 0
	err := scanFeatures(g.text, func(at Location, data json.RawMessage) error {
		count++
		if f, point, err := parseFeature(data); err == nil {
			region.add(point)
			if valid++; f.ID != "" {
				withID++
			}
			for _, p := range f.Properties {
				if len(p.Name) > places.MaxIDBytes {
					continue
				}
				if tallies[p.Name] == nil {
					names, tallies[p.Name] = append(names, p.Name), new(tally)
				}
				tallies[p.Name].count++
				tallies[p.Name].kinds[p.Value.Kind()] = true
			}
		}
		if len(names) > maxProperties {
			return fmt.Errorf("%v: the file has more than %d different properties", at, maxProperties)
		}
		return nil
	})
	if err != nil {
		return Mapping{}, 0, err
	}
	// A property that few features have is not their id.
	common := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return tallies[name].count*2 <= valid })
	m := Mapping{Format: "GeoJSON", Fields: map[Field]string{Lat: "the geometry", Lon: "the geometry"}}
	g.fields = map[Field]string{}
	for _, field := range []Field{ID, Name, DeliveryRadius} {
		among := names
		if _, given := g.options.Columns[ID]; field == ID && !given {
			if among = common; withID > 0 {
				m.Fields[ID] = "the feature's id"
				continue
			}
		}
		found, err := g.options.assign(among, field)
		if err != nil {
			return m, 0, err
		}
		if at, ok := found[field]; ok {
			g.fields[field], m.Fields[field] = among[at], fmt.Sprintf("property %q", among[at])
		}
	}
	for _, name := range names {
		if kinds := tallies[name].describe(); kinds != "" && g.fieldOf(name) == "" {
			m.Attributes = append(m.Attributes, Column{strings.TrimPrefix(name, attributePrefix), kinds})
		}
	}
	return m, count, nil
}

func (g *geoJSON) fieldOf(property string) Field {
	for _, field := range Fields {
		if name, ok := g.fields[field]; ok && name == property {
			return field
		}
	}
	return ""
}

func (g *geoJSON) read(visit func(draft) error) error {
	return scanFeatures(g.text, func(at Location, data json.RawMessage) error {
		d := draft{Location: at}
		d.err = g.fill(&d.Draft, data)
		return visit(d)
	})
}

func (g *geoJSON) fill(d *places.Draft, data []byte) error {
	f, point, err := parseFeature(data)
	if err != nil {
		return err
	}
	d.Point = point
	if _, given := g.options.Columns[ID]; !given {
		d.ID = string(f.ID)
	}
	for _, p := range f.Properties {
		switch g.fieldOf(p.Name) {
		case ID:
			d.ID = p.Value.String()
		case Name:
			d.Name = p.Value.String()
		case DeliveryRadius:
			if p.Value.String() != "" {
				d.DeliveryRadius, err = parseRadius(p.Value.String(), Point)
			}
		default:
			d.Attributes = append(d.Attributes, places.Attribute{Name: strings.TrimPrefix(p.Name, attributePrefix), Value: p.Value})
		}
	}
	return err
}

// featureID is a text or a number. Unlike an attribute, a text keeps its exact bytes.
type featureID string

func (id *featureID) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(id))
	}
	var v places.Value
	if err := v.UnmarshalJSON(data); err != nil || v.Kind() > places.KindNumber {
		return errors.New("id must be a text or a number")
	}
	*id = featureID(v.String())
	return nil
}
