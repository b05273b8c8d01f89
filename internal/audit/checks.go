package audit

import (
	"fmt"
	"slices"

	"nearby/internal/privacy"
)

// Check is one condition that an audit must meet.
type Check struct {
	Name string `json:"name"`
	// Values has one figure, or one for each latitude. Every one must meet the limit.
	Values []float64 `json:"values"`
	Limit  float64   `json:"limit"`
	// AtMost is whether the limit is a ceiling. Otherwise it is a floor.
	AtMost bool   `json:"at_most"`
	Unit   string `json:"unit"`
	Passed bool   `json:"passed"`
}

const (
	worstGroupFloor     = 180
	within50Ceiling     = 4.5
	displacementCeiling = 320
	gridExposureFloor   = 4
	// A probe has found the cloaked point if it ends this close, in metres.
	recoveryCeiling = 10
)

func (r *Report) atLeast(name string, limit float64, unit string, values ...float64) {
	r.Checks = append(r.Checks, Check{name, values, limit, false, unit, slices.Min(values) >= limit})
}

func (r *Report) atMost(name string, limit float64, unit string, values ...float64) {
	r.Checks = append(r.Checks, Check{name, values, limit, true, unit, slices.Max(values) <= limit})
}

func (r Result) each(figure func(Score) float64) (values []float64) {
	for _, s := range r.ByLatitude {
		values = append(values, figure(s))
	}
	return values
}

// judge holds the cloak to its floors, and the audit itself to breaking what is known to be weak.
func (r *Report) judge() {
	r.judgeProtection()
	r.judgeMethods()
	r.Passed = !slices.ContainsFunc(r.Checks, func(c Check) bool { return !c.Passed })
}

func (r *Report) judgeProtection() {
	nearby := r.Nearby()
	for _, m := range r.Methods {
		switch result := nearby.Results[m.ID]; {
		case m.Probing:
			// There are too few targets to judge each latitude apart.
			r.atLeast(m.Name, m.Floor, "m", result.Median)
		case m.Floor > 0:
			r.atLeast(m.Name, m.Floor, "m", result.each(func(s Score) float64 { return s.Median })...)
		}
	}
	best := nearby.Results[bestAtHome]
	r.atLeast("Worst-off group", worstGroupFloor, "m", best.each(func(s Score) float64 { return s.WorstGroup })...)
	r.atMost("Homes found within 50 m", within50Ceiling, "%", best.each(func(s Score) float64 { return s.Within50 })...)

	// An operator who enlarges the cloak has chosen to pay more, and the grid no longer matches it.
	if r.Privacy.CloakID() != privacy.DefaultConfig().CloakID() {
		return
	}
	r.atMost("Median displacement", displacementCeiling, "m", nearby.Price.DisplacementByLatitude...)
	grid := r.Schemes[slices.IndexFunc(r.Schemes, func(s Scheme) bool { return s.ID == matchedGridID })]
	ratios := grid.Results[bestAtHome].each(func(s Score) float64 { return s.Within50 })
	for i, s := range best.ByLatitude {
		ratios[i] = tenths(ratios[i] / max(s.Within50, percent(1, s.Homes)))
	}
	r.atLeast("Homes that an equal public grid exposes, to Nearby's", gridExposureFloor, "x", ratios...)
}

func (r *Report) judgeMethods() {
	for _, m := range r.Methods {
		if miss, ok := r.Recovered[m.ID]; ok {
			r.atMost(m.Name+" ends on the cloaked point", recoveryCeiling, "m", miss)
		}
	}
	for _, s := range r.Schemes[:len(r.Schemes)-1] {
		lowest, by := s.Results[r.Methods[0].ID].WorstGroup, r.Methods[0]
		for _, m := range r.Methods {
			if worst := s.Results[m.ID].WorstGroup; m.Floor > 0 && worst < lowest {
				lowest, by = worst, m
			}
		}
		r.atMost(fmt.Sprintf("%s falls (%s)", s.Name, by.ID), fallenCeiling, "m", lowest)
	}
}

// fallenCeiling is the error, for its worst-off group, at which a usual scheme
// counts as broken. It is below every floor that the cloak is held to.
const fallenCeiling = 90
