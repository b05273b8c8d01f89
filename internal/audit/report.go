package audit

import (
	"encoding/json"
	"io"

	"nearby/internal/geo"
	"nearby/internal/privacy"
)

// Report is everything that an audit measured.
type Report struct {
	Passed    bool           `json:"passed"`
	Seed      uint64         `json:"seed"`
	Homes     int            `json:"homes_per_latitude"`
	Targets   int            `json:"targets_per_latitude"`
	Latitudes []geo.Degrees  `json:"latitudes"`
	Privacy   privacy.Config `json:"privacy"`
	Checks    []Check        `json:"checks"`
	Methods   []Method       `json:"methods"`
	// Schemes ends with Nearby's, at standard precision.
	Schemes []Scheme `json:"schemes"`
	// Wide is the price of Nearby's wide precision. Its points follow from the
	// standard ones, so it protects at least as well.
	Wide Price `json:"wide_price"`
	// Recovered is, for each method that finds a published point exactly, how far
	// in metres it ended from the cloaked point on the server, at the 90th percentile.
	Recovered map[string]float64 `json:"recovered_cloaked_point_within_m"`
}

// Scheme is how one way of hiding positions fared.
type Scheme struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Price Price  `json:"price"`
	// Results are keyed by the method's id.
	Results map[string]Result `json:"results"`
}

func (a *auditor) newReport() *Report {
	r := &Report{
		Seed: a.Seed, Homes: a.Homes, Targets: a.Targets, Latitudes: latitudes[:], Privacy: a.Privacy,
		Wide: a.price(cloakScheme(a.cloak, privacy.Wide)), Recovered: map[string]float64{},
	}
	for _, p := range probes {
		p.Probing, p.Floor = true, probingFloor
		r.Methods = append(r.Methods, p.Method)
	}
	for _, v := range vigils {
		r.Methods = append(r.Methods, v.Method)
	}
	for _, s := range a.schemes {
		r.Schemes = append(r.Schemes, Scheme{ID: s.id, Name: s.name, Price: a.price(s), Results: map[string]Result{}})
	}
	return r
}

// Nearby returns the figures of Nearby's cloak.
func (r *Report) Nearby() Scheme { return r.Schemes[len(r.Schemes)-1] }

// WriteJSON writes the whole report.
func (r *Report) WriteJSON(w io.Writer) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(r)
}
