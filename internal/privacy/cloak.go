package privacy

import (
	"crypto/cipher"
	"math"

	"nearby/internal/geo"
	"nearby/internal/person"
)

// cloakVersion must rise with any change that moves a cloaked point.
const cloakVersion = 1

const radian = 180 / math.Pi

// Cloak turns exact fixes into the points that others may learn. It is a pure
// function of the secret, the id and the position, and is safe for concurrent use.
type Cloak struct {
	standard, wide   scale
	people, couriers cloakKeys
}

type cloakKeys struct{ standard, wide cipher.Block }

// NewCloak returns the cloak of a valid configuration.
func NewCloak(keys *Keys, cfg Config) *Cloak {
	return &Cloak{
		standard: newScale(cfg, 1),
		wide:     newScale(cfg, geo.Meters(cfg.WideScale)),
		people:   cloakKeys{keys.drawKey("person/standard"), keys.drawKey("person/wide")},
		couriers: cloakKeys{keys.drawKey("courier/standard"), keys.drawKey("courier/wide")},
	}
}

// Person returns where others may take a person to be.
func (c *Cloak) Person(id person.ID, f Fix, p Precision) Cloaked { return c.apply(c.people, id, f, p) }

// Courier is Person under another key, because a customer who sees a courier's
// exact position could otherwise work out their shift as a person.
func (c *Cloak) Courier(id person.ID, f Fix, p Precision) Cloaked {
	return c.apply(c.couriers, id, f, p)
}

// Reach returns a distance that no cloaked point is farther than from its fix.
func (c *Cloak) Reach(p Precision) geo.Meters {
	if p == Standard {
		return c.standard.reach
	}
	return c.standard.reach + c.wide.reach
}

func (c *Cloak) apply(keys cloakKeys, id person.ID, f Fix, p Precision) Cloaked {
	at := c.standard.apply(keys.standard, id, f.point)
	if p == Standard {
		return at
	}
	return c.widen(keys, id, at)
}

// widen starts from the standard point, so that seeing both reveals nothing finer.
func (c *Cloak) widen(keys cloakKeys, id person.ID, standard Cloaked) Cloaked {
	return c.wide.apply(keys.wide, id, standard.Point())
}

// scale is the three steps at one size.
type scale struct {
	shift         shift
	sites         lattice
	jitter, reach geo.Meters
}

func newScale(cfg Config, times geo.Meters) scale {
	s := scale{
		shift:  shift{sigma: float64(cfg.Shift * times / geo.EarthRadius), nodes: float64(geo.EarthRadius / (driftCells * cfg.Cell * times))},
		sites:  newLattice(cfg.Cell * times),
		jitter: cfg.Jitter * times,
	}
	// The nearest site is no farther than the one in the same cell. The extra
	// metre is for rounding.
	s.reach = (cut*cfg.Shift+math.Sqrt2*cfg.Cell+cut*cfg.Jitter)*times + 1
	return s
}

func (s *scale) apply(key cipher.Block, id person.ID, p geo.Point) Cloaked {
	d := openDraws(key, id)
	defer d.close()
	// Nothing but the site passes this line.
	site := s.sites.snap(d, s.shift.apply(d, p))
	north, east := d.gaussian2(site.cell)
	at := geo.Wrap(geo.Degrees(site.lat*radian), geo.Degrees(site.lon*radian))
	return Cloaked{hash: at.Offset(geo.Meters(north)*s.jitter, geo.Meters(east)*s.jitter).Hash()}
}
