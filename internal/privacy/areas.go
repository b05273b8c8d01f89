package privacy

import (
	"errors"
	"fmt"

	"nearby/internal/person"
)

// Areas applies the operator's rules for parts of the map. It is safe for
// concurrent use.
type Areas struct {
	cloak     *Cloak
	wide, off region
}

// LoadAreas reads the area files of a valid configuration.
func LoadAreas(cfg Config, c *Cloak) (*Areas, error) {
	polygons := map[AreaRule][]polygon{}
	var problems []error
	for i, area := range cfg.Areas {
		read, err := readPolygons(area)
		if err != nil {
			problems = append(problems, fmt.Errorf("privacy.areas[%d], %s: %w", i, area.File, err))
		}
		polygons[area.Rule] = append(polygons[area.Rule], read...)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return &Areas{cloak: c, wide: newRegion(polygons[RuleWide]), off: newRegion(polygons[RuleOff])}, nil
}

// Place cloaks a fix and applies the areas, which may raise the precision or
// refuse. They are judged on the cloaked point at the chosen precision, so that
// crossing a border tells nothing more than that point does, and with the
// cloak's reach as a margin, so that anyone truly inside is covered.
func (a *Areas) Place(id person.ID, f Fix, chosen Precision) (at Cloaked, shown Precision, allowed bool) {
	return a.place(a.cloak.people, id, f, chosen)
}

// PlaceCourier is Place under the courier's cloak.
func (a *Areas) PlaceCourier(id person.ID, f Fix, chosen Precision) (at Cloaked, shown Precision, allowed bool) {
	return a.place(a.cloak.couriers, id, f, chosen)
}

func (a *Areas) place(keys cloakKeys, id person.ID, f Fix, chosen Precision) (Cloaked, Precision, bool) {
	at := a.cloak.apply(keys, id, f, chosen)
	point, margin := at.Point(), a.cloak.Reach(chosen)
	switch {
	case a.off.near(point, margin):
		return Cloaked{}, chosen, false
	case chosen == Standard && a.wide.near(point, margin):
		return a.cloak.widen(keys, id, at), Wide, true
	}
	return at, chosen, true
}
