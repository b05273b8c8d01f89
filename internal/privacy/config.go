package privacy

import (
	"errors"
	"fmt"
	"math"

	"nearby/internal/geo"
)

// Config holds the settings that decide what others can learn of a position.
type Config struct {
	// Shift is the standard deviation, on each axis, of a person's secret offset.
	Shift geo.Meters `yaml:"shift_sigma_m" json:"shift_sigma_m" env:"SHIFT_SIGMA_M"`
	// Cell is the side of the lattice cells, which hold one secret site each.
	Cell geo.Meters `yaml:"cell_m" json:"cell_m" env:"CELL_M"`
	// Jitter is the standard deviation, on each axis, of a site's secret offset.
	Jitter geo.Meters `yaml:"jitter_sigma_m" json:"jitter_sigma_m" env:"JITTER_SIGMA_M"`
	// WideScale multiplies all three sizes for wide precision.
	WideScale float64 `yaml:"wide_scale" json:"wide_scale" env:"WIDE_SCALE"`
	// BucketEdges are the upper edges of the distance buckets, in rising order.
	BucketEdges []geo.Meters `yaml:"bucket_edges_m" json:"bucket_edges_m" env:"BUCKET_EDGES_M"`
	Areas       []AreaFile   `yaml:"areas" json:"areas,omitempty" env:"-"`
}

// AreaFile applies one rule to every polygon in a GeoJSON file.
type AreaFile struct {
	File string   `yaml:"file" json:"file"`
	Rule AreaRule `yaml:"rule" json:"rule"`
	// Datum is what the file is written in. Empty means WGS-84, as GeoJSON prescribes.
	Datum geo.Datum `yaml:"datum,omitempty" json:"datum,omitempty"`
}

// AreaRule says what happens to people in an area.
type AreaRule string

// The rules.
const (
	// RuleWide shows people at wide precision, whichever they chose.
	RuleWide AreaRule = "wide"
	// RuleOff shows nobody.
	RuleOff AreaRule = "off"
)

// The cloak's floors are also its defaults: they pass the audit with little to
// spare, so a size can be raised and never lowered.
const (
	floorShift     = 170
	floorCell      = 400
	floorJitter    = 140
	floorWideScale = 5

	ceilingSigma     = 5_000
	ceilingCell      = 10_000
	ceilingWideScale = 20

	minEdge  = 100
	maxEdge  = 500_000
	maxEdges = 16
)

// DefaultConfig shows people about 300 m off, or 1.5 km at wide precision.
func DefaultConfig() Config {
	return Config{
		Shift: floorShift, Cell: floorCell, Jitter: floorJitter, WideScale: floorWideScale,
		BucketEdges: []geo.Meters{500, 1000, 2000, 5000},
	}
}

// Validate reports every setting that is out of bounds.
func (c Config) Validate() error {
	problems := []error{
		between("shift_sigma_m", c.Shift, floorShift, ceilingSigma),
		between("cell_m", c.Cell, floorCell, ceilingCell),
		between("jitter_sigma_m", c.Jitter, floorJitter, ceilingSigma),
		between("wide_scale", c.WideScale, floorWideScale, ceilingWideScale),
		checkEdges(c.BucketEdges),
	}
	for i, area := range c.Areas {
		if area.File == "" {
			problems = append(problems, fmt.Errorf("privacy.areas[%d].file must name a GeoJSON file", i))
		}
		if area.Rule != RuleWide && area.Rule != RuleOff {
			problems = append(problems, fmt.Errorf("privacy.areas[%d].rule must be %s or %s, not %q", i, RuleWide, RuleOff, area.Rule))
		}
		if _, err := area.Datum.Or(geo.WGS84); err != nil {
			problems = append(problems, fmt.Errorf("privacy.areas[%d].%w", i, err))
		}
	}
	return errors.Join(problems...)
}

func between[T ~float64](name string, value, floor, ceiling T) error {
	if value >= floor && value <= ceiling {
		return nil
	}
	return fmt.Errorf("privacy.%s must be from %v (the privacy floor) to %v, not %v", name, floor, ceiling, value)
}

func checkEdges(edges []geo.Meters) error {
	if len(edges) == 0 || len(edges) > maxEdges {
		return fmt.Errorf("privacy.bucket_edges_m must list 1 to %d edges, not %d", maxEdges, len(edges))
	}
	for i, edge := range edges {
		if edge < minEdge || edge > maxEdge || float64(edge) != math.Trunc(float64(edge)) {
			return fmt.Errorf("privacy.bucket_edges_m must be whole metres from %d to %d, not %v", minEdge, maxEdge, edge)
		}
		if i > 0 && edge <= edges[i-1] {
			return fmt.Errorf("privacy.bucket_edges_m must rise, but %v follows %v", edge, edges[i-1])
		}
	}
	return nil
}

// CloakID names the cloak that these settings give. Under one secret, equal ids
// mean equal cloaked points; any other id is a second draw for everyone.
func (c Config) CloakID() string {
	return fmt.Sprintf("v%d shift_sigma_m=%v cell_m=%v jitter_sigma_m=%v wide_scale=%v",
		cloakVersion, c.Shift, c.Cell, c.Jitter, c.WideScale)
}
