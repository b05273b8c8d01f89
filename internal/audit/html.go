package audit

import (
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
)

//go:embed report.html
var pageText string

var page = template.Must(template.New("report").Parse(pageText))

// colours follow the order of Report.Schemes.
var colours = [...]string{"#8a8f98", "#8a8f98", "#d55e00", "#e69f00", "#cc79a7", "#009e73", "#56b4e9", "#1546a0"}

// plotted is a scheme as the plots draw it.
type plotted struct {
	Name, Colour string
	Ours         bool
	Displacement float64
	// Method is the one that found most homes, of those that have a floor.
	Method string
	Result Result
	// Curve is the share of homes within each error, as the points of a polyline.
	Curve string
	// Dots are the first guesses around the home, as a path.
	Dots string
}

// bar is one method against the cloak.
type bar struct {
	Name                 string
	Y                    int
	Median, Width, Floor float64
}

type tick struct {
	At    float64
	Label string
}

// The plots' sizes in SVG units. The page's template draws its axes to match.
const (
	curveWidth, curveHeight = 840, 260
	barWidth, barPitch      = 600, 26
	mapRadius               = 100
)

// WriteHTML writes the report as one page that loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	view := struct {
		*Report
		Best         Result
		Sections     []section
		Plots        []plotted
		XTicks       []tick
		YTicks       []tick
		Bars         []bar
		BarsHeight   int
		MapM, FoundR float64
	}{Report: r, Best: r.Nearby().Results[bestAtHome], Sections: r.sections()}

	view.MapM = 100 * math.Ceil(r.Nearby().Price.Displacement*1.9/100)
	view.FoundR = found * mapRadius / view.MapM
	decades := math.Log10(4 * view.MapM)
	across := func(metres float64) float64 {
		return tenths(curveWidth * min(1, math.Log10(max(metres, 1))/decades))
	}
	for decade := 1.0; decade < 4*view.MapM; decade *= 10 {
		for _, m := range []float64{decade, 2 * decade, 5 * decade} {
			if m <= 4*view.MapM {
				view.XTicks = append(view.XTicks, tick{across(m), fmt.Sprintf("%.0f m", m)})
			}
		}
	}
	for p := 0; p <= 100; p += 25 {
		view.YTicks = append(view.YTicks, tick{float64(curveHeight * (100 - p) / 100), fmt.Sprintf("%d%%", p)})
	}
	for i, s := range r.Schemes {
		// Exact distances and buckets fall alike, so one plot stands for both.
		if i > 0 {
			view.Plots = append(view.Plots, r.plot(s, colours[i], across, mapRadius/view.MapM))
		}
	}

	var longest float64
	for _, result := range r.Nearby().Results {
		longest = max(longest, result.Median, probingFloor)
	}
	for i, m := range r.Methods {
		median := r.Nearby().Results[m.ID].Median
		view.Bars = append(view.Bars, bar{m.Name, i * barPitch, median, tenths(median / longest * barWidth), tenths(m.Floor / longest * barWidth)})
	}
	view.BarsHeight = len(view.Bars) * barPitch
	return page.Execute(w, view)
}

func (r *Report) plot(s Scheme, colour string, across func(float64) float64, mapScale float64) plotted {
	p := plotted{Name: s.Name, Colour: colour, Ours: s.ID == ours, Displacement: s.Price.Displacement}
	for _, m := range r.Methods {
		if result := s.Results[m.ID]; !m.Probing && m.Floor > 0 && (p.Method == "" || result.Within50 > p.Result.Within50) {
			p.Method, p.Result = m.Name, result
		}
	}
	var curve, dots strings.Builder
	for i, metres := range p.Result.Percentiles {
		fmt.Fprintf(&curve, "%v,%.1f ", across(metres), curveHeight*float64(99-i)/100)
	}
	for _, miss := range p.Result.misses {
		if at := miss.times(mapScale); at.length() < mapRadius {
			fmt.Fprintf(&dots, "M%.1f %.1fh0", real(at), -imag(at))
		}
	}
	p.Curve, p.Dots = curve.String(), dots.String()
	return p
}
