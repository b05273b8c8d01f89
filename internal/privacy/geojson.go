package privacy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"nearby/internal/geo"
)

const maxAreaFile = 64 << 20

// object is any GeoJSON object. Coordinates are read here and not by a GeoJSON
// library, which would turn a missing or null one into zero and move the area.
type object struct {
	Type        string          `json:"type"`
	Features    []*object       `json:"features"`
	Geometry    *object         `json:"geometry"`
	Geometries  []*object       `json:"geometries"`
	Coordinates json.RawMessage `json:"coordinates"`
}

type ring [][]*float64

// readPolygons refuses whatever it cannot use, because an area that is skipped
// protects nobody.
func readPolygons(area AreaFile) ([]polygon, error) {
	file, err := os.Open(area.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxAreaFile+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxAreaFile {
		return nil, fmt.Errorf("the file is over %d MiB; simplify its outlines or split it", maxAreaFile>>20)
	}
	var root *object
	if err := json.Unmarshal(text, &root); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		}
		return nil, errors.New("the file must hold one GeoJSON FeatureCollection, Feature or geometry")
	}
	r := polygonReader{datum: area.Datum}
	if err := r.read(root); err != nil {
		return nil, err
	}
	return r.polygons, nil
}

type polygonReader struct {
	datum    geo.Datum
	polygons []polygon
}

var errNoPolygon = errors.New("there is no polygon in it")

func (r *polygonReader) read(o *object) error {
	if o == nil {
		return errNoPolygon
	}
	switch o.Type {
	case "FeatureCollection":
		return each("feature", o.Features, r.read)
	case "GeometryCollection":
		return each("geometry", o.Geometries, r.read)
	case "Feature":
		return r.read(o.Geometry)
	case "Polygon":
		var rings []ring
		if json.Unmarshal(o.Coordinates, &rings) != nil {
			return errors.New("a Polygon's coordinates must be numbers, nested as [[[lon, lat], ...]]")
		}
		return r.add(rings)
	case "MultiPolygon":
		var parts [][]ring
		if json.Unmarshal(o.Coordinates, &parts) != nil {
			return errors.New("a MultiPolygon's coordinates must be numbers, nested as [[[[lon, lat], ...]]]")
		}
		return each("polygon", parts, r.add)
	}
	return fmt.Errorf("type %.40q encloses no area; draw a GeoJSON Polygon or MultiPolygon", o.Type)
}

func each[T any](noun string, items []T, read func(T) error) error {
	if len(items) == 0 {
		return errNoPolygon
	}
	for i, item := range items {
		if err := read(item); err != nil {
			return fmt.Errorf("%s %d: %w", noun, i+1, err)
		}
	}
	return nil
}

// add takes rings that run either way round, closed or not.
func (r *polygonReader) add(rings []ring) error {
	var edges []edge
	err := each("ring", rings, func(positions ring) error {
		if len(positions) < 3 {
			return errors.New("a ring needs at least 3 positions")
		}
		corners := make([]vertex, 0, len(positions))
		if err := each("position", positions, func(position []*float64) error {
			v, err := r.vertex(position)
			corners = append(corners, v)
			return err
		}); err != nil {
			return err
		}
		for i, a := range corners {
			b := corners[(i+1)%len(corners)]
			// A line from one side of the map to the other can only mean the whole way round.
			if math.Abs(a.x-b.x) > 180 && min(math.Abs(a.x), math.Abs(b.x)) < 179.999 {
				return fmt.Errorf("the line from position %d spans over 180 degrees of longitude, so it could run either way "+
					"round the globe; cut the polygon at 180 degrees, or add a position along the line", i+1)
			}
			edges = append(edges, edge{a, b})
		}
		return nil
	})
	if err == nil {
		r.polygons = append(r.polygons, polygon{newBoxTree(edges)})
	}
	return err
}

// vertex allows longitudes past 180, which web maps save for a shape drawn across that line.
func (r *polygonReader) vertex(position []*float64) (vertex, error) {
	if len(position) < 2 || position[0] == nil || position[1] == nil {
		return vertex{}, errors.New("it must be [lon, lat]")
	}
	v := vertex{*position[0], *position[1]}
	switch {
	case math.Abs(v.x) > 360 || math.Abs(v.y) > 180:
		return v, errors.New("it is not in degrees; export the file as WGS-84 (EPSG:4326)")
	case math.Abs(v.y) > 90:
		return v, errors.New("its latitude is beyond 90 degrees; GeoJSON puts longitude first")
	}
	written := geo.Wrap(geo.Degrees(v.y), geo.Degrees(v.x))
	actual := r.datum.ToWGS84(written)
	return vertex{v.x + float64(actual.Lon()-written.Lon()), float64(actual.Lat())}, nil
}
