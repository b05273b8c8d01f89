package console

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// chart is a plot of counts by day. Its coordinates are percentages, so that it
// fits any width while its text keeps one size.
type chart struct {
	Title  string
	Series []series
	Days   []chartDay
	Ticks  []tick
	Empty  bool
}

type series struct {
	Name   string
	Values []int64
	// Tone picks the colour.
	Tone int
	// Line is the points of a polyline, in a line chart.
	Line string
}

type chartDay struct {
	Day      time.Time
	X, Width percent
	// Label is set on the few days that the axis names.
	Label  bool
	Tip    string
	Values []int64
	Bars   []bar
}

type bar struct {
	X, Y, Width, Height percent
	Tone                int
}

type tick struct {
	Y     percent
	Label string
}

type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

// Middle returns the centre of the day's column.
func (d chartDay) Middle() percent { return d.X + d.Width/2 }

func lineChart(title string, days []time.Time, all ...series) chart {
	c, scale := newChart(title, days, all, slices.Max)
	for i := range c.Series {
		var line strings.Builder
		for day, value := range c.Series[i].Values {
			fmt.Fprintf(&line, "%.2f,%.2f ", c.Days[day].Middle(), 100-percent(value)*scale)
		}
		c.Series[i].Line = line.String()
	}
	return c
}

// barChart stacks the series.
func barChart(title string, days []time.Time, all ...series) chart {
	c, scale := newChart(title, days, all, sum)
	for i := range c.Days {
		d, top := &c.Days[i], percent(100)
		for s, value := range d.Values {
			if height := percent(value) * scale; height > 0 {
				top -= height
				d.Bars = append(d.Bars, bar{d.X + d.Width*0.15, top, d.Width * 0.7, height, c.Series[s].Tone})
			}
		}
	}
	return c
}

// newChart lays out the axes, and returns the height of a count of one.
func newChart(title string, days []time.Time, all []series, height func([]int64) int64) (chart, percent) {
	c := chart{Title: title, Series: all}
	for i := range all {
		all[i].Tone = i + 1
	}
	var highest int64
	for i, day := range days {
		width := 100 / percent(len(days))
		d := chartDay{Day: day, X: percent(i) * width, Width: width, Label: (len(days)-1-i)%((len(days)+4)/5) == 0}
		d.Tip = day.Format("Mon 2 Jan")
		for _, s := range all {
			if d.Values = append(d.Values, s.Values[i]); s.Values[i] != 0 {
				d.Tip += english.Sprintf("\n%s: %d", s.Name, s.Values[i])
			}
		}
		c.Days, highest = append(c.Days, d), max(highest, height(d.Values))
	}
	step := roundStep(highest)
	top := max(1, (highest+step-1)/step) * step
	for at := int64(0); at <= top; at += step {
		c.Ticks = append(c.Ticks, tick{100 - 100*percent(at)/percent(top), brief(at)})
	}
	c.Empty = highest == 0
	return c, 100 / percent(top)
}

// roundStep returns 1, 2 or 5 times a power of ten, of which four reach highest.
func roundStep(highest int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, times := range []int64{1, 2, 5} {
			if step := times * power; step >= (highest+3)/4 {
				return step
			}
		}
	}
}

func sum(values []int64) (total int64) {
	for _, value := range values {
		total += value
	}
	return total
}

// brief writes a round number in a few characters.
func brief(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%gM", float64(n)/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%gk", float64(n)/1e3)
	}
	return fmt.Sprint(n)
}
