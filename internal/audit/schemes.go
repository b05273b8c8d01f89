package audit

import (
	"encoding/binary"
	"math"

	"nearby/internal/person"
	"nearby/internal/privacy"
)

// publisher turns one account's fixes into the points that distances are measured to.
type publisher func(fix vec) vec

// scheme is a way to hide a position. All but Nearby's are here to be broken,
// and nothing outside this package can reach them.
type scheme struct {
	id, name string
	// open makes an account, drawing whatever the scheme keeps secret.
	open func(r *resident) publisher
	// repeats is whether different fixes can give the very same point.
	repeats bool
	// exact is whether results give distances and not buckets.
	exact bool
	// grid is set when the stalker knows the cells that fixes are rounded to.
	grid *gridReader
}

const (
	// noiseSigma and matchedGrid show a person 300 m off at the median, as the default cloak does.
	noiseSigma  = 255
	matchedGrid = 750
	mile        = 1609.344

	ours          = "nearby"
	matchedGridID = "grid_750m"
)

// usualSchemes have fixed sizes whatever the operator's settings, because they
// are the controls that show the methods to work.
func usualSchemes() []scheme {
	unchanged := func(*resident) publisher { return func(fix vec) vec { return fix } }
	grid := func(id, name string, side float64) scheme {
		return scheme{id: id, name: name, repeats: true, grid: newGridReader(side), open: func(*resident) publisher {
			return func(fix vec) vec { return cellCentre(fix, side) }
		}}
	}
	return []scheme{
		{id: "true_distance", name: "True distance", exact: true, open: unchanged},
		{id: "true_buckets", name: "True in buckets", open: unchanged},
		{id: "fresh_noise", name: "Fresh noise", open: func(r *resident) publisher {
			return func(fix vec) vec { return fix + r.gaussian(noiseSigma) }
		}},
		{id: "noise_then_grid", name: "Noise + grid", repeats: true, open: func(r *resident) publisher {
			// Rounding to 400 m adds 115 m an axis, which makes up the rest of noiseSigma.
			return func(fix vec) vec { return cellCentre(fix+r.gaussian(227), 400) }
		}},
		{id: "fixed_offset", name: "Fixed offset", open: func(r *resident) publisher {
			offset := r.gaussian(noiseSigma)
			return func(fix vec) vec { return fix + offset }
		}},
		grid(matchedGridID, "750 m grid", matchedGrid),
		grid("grid_1_mile", "1 mile grid", mile),
	}
}

func cellCentre(v vec, side float64) vec {
	return vec(complex((math.Floor(real(v)/side)+0.5)*side, (math.Floor(imag(v)/side)+0.5)*side))
}

// cloakScheme calls the cloak that the server uses.
func cloakScheme(cloak *privacy.Cloak, p privacy.Precision) scheme {
	return scheme{id: ours, name: "Nearby", repeats: true, open: func(r *resident) publisher {
		var id person.ID
		binary.BigEndian.PutUint64(id[:], r.Uint64())
		mapped := map[privacy.Cloaked]vec{}
		return func(fix vec) vec {
			at := cloak.Person(id, privacy.FixAt(r.frame.point(fix)), p)
			v, ok := mapped[at]
			if !ok {
				v = r.frame.vec(at.Point())
				mapped[at] = v
			}
			return v
		}
	}}
}
