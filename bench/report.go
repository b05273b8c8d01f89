//go:build linux

package main

import (
	"fmt"
	"html"
	"os"
	"strings"
	"time"
)

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func ratio(a, b *target) float64 { return float64(a.cpu) / float64(b.cpu) }

func printTable(title string, targets []*target) {
	fmt.Printf("\n### %s\n\n| | CPU, µs | A second | p50, µs | p99, µs | Memory, MB |\n|---|--:|--:|--:|--:|--:|\n", title)
	for _, t := range targets {
		fmt.Printf("| %s | %.1f | %.0f | %.0f | %.0f | %.0f |\n", t.name, micros(t.cpu), t.perSecond, micros(t.p50), micros(t.p99), t.memory/1e6)
	}
}

func note(format string, args ...any) { fmt.Printf("\n"+format+"\n", args...) }

type verdict struct {
	what, bound string
	got         float64
	met         bool
}

func (b *bench) atMost(what string, got, limit float64) {
	b.verdicts = append(b.verdicts, verdict{what, fmt.Sprintf("at most %.3g", limit), got, got <= limit})
}

func (b *bench) atLeast(what string, got, limit float64) {
	b.verdicts = append(b.verdicts, verdict{what, fmt.Sprintf("at least %.3g", limit), got, got >= limit})
}

func (b *bench) printVerdicts() (allMet bool) {
	allMet = true
	fmt.Print("\n### Targets\n\n| | Target | Measured | |\n|---|---|--:|---|\n")
	for _, v := range b.verdicts {
		fmt.Printf("| %s | %s | %.3g | %s |\n", v.what, v.bound, v.got, map[bool]string{true: "met", false: "**missed**"}[v.met])
		allMet = allMet && v.met
	}
	return allMet
}

// writeChart draws CPU for each request as bars. One far longer than the rest is cut.
func writeChart(file, title string, targets []*target) {
	const left, width, row = 300, 400, 30
	scale := width / (2.2 * micros(median(targets, func(t *target) time.Duration { return t.cpu }).cpu))
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 %d" font-family="sans-serif" font-size="14" fill="#222" role="img">`+
		`<title>%[2]s</title><rect width="100%%" height="100%%" fill="#fff"/><text x="16" y="28" font-weight="bold">%[2]s</text>`+"\n", 56+row*len(targets), html.EscapeString(title))
	for i, t := range targets {
		y, length, colour := 46+row*i, micros(t.cpu)*scale, "#9aa5b1"
		if strings.HasPrefix(t.name, "Nearby") {
			colour = "#0b7a75"
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="20" fill="%s"/><text x="%.0f" y="%[2]d">%.1[9]f µs</text>`,
			left-10, y+15, html.EscapeString(t.name), left, y, min(length, width), colour, left+min(length, width)+8, micros(t.cpu))
		if length > width {
			fmt.Fprintf(&svg, `<path d="M%d %dl-8 22" stroke="#fff" stroke-width="5"/>`, left+width-24, y-1)
		}
		svg.WriteByte('\n')
	}
	check(os.WriteFile(file, []byte(svg.String()+"</svg>\n"), 0o644))
}
