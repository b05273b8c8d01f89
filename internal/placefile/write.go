package placefile

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"nearby/internal/geo"
	"nearby/internal/jsonout"
	"nearby/internal/places"
)

// Source visits places until visit fails. It gives the same ones each time.
type Source func(visit func(places.Place) error) error

// Writer writes places in one format.
type Writer func(io.Writer, Source) error

// WriterOf returns the writer of csv, tsv or geojson. With no format, it is csv.
func WriterOf(format string) (Writer, error) {
	switch strings.ToLower(format) {
	case "", "csv":
		return func(w io.Writer, source Source) error { return writeTable(w, source, ',') }, nil
	case "tsv":
		return func(w io.Writer, source Source) error { return writeTable(w, source, '\t') }, nil
	case "geojson", "json":
		return writeGeoJSON, nil
	}
	return nil, fmt.Errorf("cannot write %q; the formats are csv, tsv and geojson", format)
}

// writeGeoJSON writes a FeatureCollection, a feature to a line.
func writeGeoJSON(w io.Writer, source Source) error {
	out, lead := bufio.NewWriter(w), "\n"
	// A bufio.Writer keeps its first error for Flush.
	_, _ = out.WriteString(`{"type":"FeatureCollection","features":[`)
	properties := map[string]string{}
	err := source(func(p places.Place) error {
		line := p.AppendFeature(append(out.AvailableBuffer(), lead...), geo.WGS84)
		line = jsonout.String(append(line, `"name":`...), p.Name())
		if radius := p.DeliveryRadius(); radius > 0 {
			line = jsonout.Number(append(line, `,"delivery_radius_m":`...), float64(radius))
		}
		for name, value := range p.Attributes() {
			if properties[name] == "" {
				properties[strings.Clone(name)] = exportHeader(name, false)
			}
			line = append(append(jsonout.String(append(line, ','), properties[name]), ':'), value.JSON()...)
		}
		lead = ",\n"
		_, err := out.Write(append(line, "}}"...))
		return err
	})
	if err != nil {
		return err
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}

// writeTable writes a table that no spreadsheet takes a formula from. An attribute
// that bare cells cannot carry, such as a list, is written as JSON.
func writeTable(w io.Writer, source Source, separator rune) error {
	columns, err := exportColumns(source)
	if err != nil {
		return err
	}
	// Without the byte-order mark, Excel reads UTF-8 as the local code page.
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	out.Comma = separator
	var row []string
	for _, field := range Fields {
		row = append(row, string(field))
	}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		columns[name].at = len(row)
		row = append(row, escape(exportHeader(name, columns[name].isJSON)))
	}
	if err := out.Write(row); err != nil {
		return err
	}
	number := func(f float64) string { return places.Number(f).JSON() }
	err = source(func(p places.Place) error {
		clear(row)
		row[0], row[1] = escape(p.ID()), escape(p.Name())
		row[2], row[3] = number(float64(p.Point().Lat())), number(float64(p.Point().Lon()))
		if radius := p.DeliveryRadius(); radius > 0 {
			row[4] = number(float64(radius))
		}
		for name, value := range p.Attributes() {
			switch c := columns[name]; {
			case c.isJSON:
				row[c.at] = escape(value.JSON())
			case c.kind == places.KindText:
				row[c.at] = escape(value.String())
			default:
				row[c.at] = value.JSON()
			}
		}
		return out.Write(row)
	})
	if err != nil {
		return err
	}
	out.Flush()
	return out.Error()
}

func exportColumns(source Source) (map[string]*column, error) {
	columns := map[string]*column{}
	return columns, source(func(p places.Place) error {
		for name, value := range p.Attributes() {
			c, kind := columns[name], value.Kind()
			if c == nil {
				c = &column{kind: kind, isJSON: strings.HasSuffix(name, jsonSuffix) || kind != places.KindText && codeHeader.MatchString(words(name))}
				columns[strings.Clone(name)] = c
			}
			c.isJSON = c.isJSON || kind != c.kind || kind >= places.KindList || value == places.Text("") ||
				kind == places.KindText && strings.Contains(value.String(), "\r") ||
				kind == places.KindNumber && isCode(strings.TrimPrefix(value.JSON(), "-"))
		}
		if len(columns)+len(Fields) > maxColumns {
			return fmt.Errorf("the places have more than %d different attributes; export them as GeoJSON", maxColumns-len(Fields))
		}
		return nil
	})
}
