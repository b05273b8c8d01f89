package audit

import "nearby/internal/geo"

// Price is what a scheme costs the people who search.
type Price struct {
	// Displacement is the median distance from a person to their published point.
	Displacement float64 `json:"median_displacement_m"`
	// DisplacementByLatitude follows the order of Report.Latitudes.
	DisplacementByLatitude []float64 `json:"median_displacement_by_latitude_m"`
	// Recall is the percentage of people truly within 1 km who are shown within 1 km.
	Recall float64 `json:"recall_1km_percent"`
	// BucketRight is the percentage shown in their true bucket, for a viewer at
	// any distance up to the last edge, each as likely.
	BucketRight float64 `json:"bucket_right_percent"`
}

func (a *auditor) price(s scheme) Price {
	const viewers, radius = 4, 1000
	buckets, last := a.Privacy.Buckets(), a.Privacy.BucketEdges[len(a.Privacy.BucketEdges)-1]
	var all []float32
	var displaced [len(latitudes)][]float32
	var recalled, right int
	for n := range a.people() {
		r := newResident(a.Seed, forHomes, n)
		off := s.open(r)(r.home) - r.home
		all = append(all, float32(off.length()))
		displaced[n%len(latitudes)] = append(displaced[n%len(latitudes)], all[n])
		for range viewers {
			if (r.inDisc(radius) - off).length() <= radius {
				recalled++
			}
			viewer := r.direction().times(r.between(0, float64(last)))
			shown := geo.Meters((viewer - off).length())
			if shown <= last && buckets.Of(shown.Rank()) == buckets.Of(geo.Meters(viewer.length()).Rank()) {
				right++
			}
		}
	}
	p := Price{Displacement: median(all), Recall: percent(recalled, viewers*len(all)), BucketRight: percent(right, viewers*len(all))}
	for _, values := range displaced {
		p.DisplacementByLatitude = append(p.DisplacementByLatitude, median(values))
	}
	return p
}
