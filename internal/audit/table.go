package audit

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// section is a block of the table in which every scheme has a column.
type section struct {
	Title string
	Lines []line
}

type line struct {
	Name  string
	Cells []cell
}

type cell struct {
	Text string
	// Weak marks protection that would fail the cloak's floor for that line.
	Weak bool
}

func (r *Report) line(name, format string, figure func(Scheme) float64, weak func(float64) bool) line {
	l := line{Name: name}
	for _, s := range r.Schemes {
		l.Cells = append(l.Cells, cell{fmt.Sprintf(format, figure(s)), weak != nil && weak(figure(s))})
	}
	return l
}

// sections lays out the comparison, for the terminal and the page alike.
func (r *Report) sections() []section {
	probing := section{Title: "Probing the API: median error"}
	watching := section{Title: "Watching for a year: median error"}
	beyond := section{Title: "Stronger stalkers, with no floor: median error"}
	for _, m := range r.Methods {
		l := r.line(m.Name, "%.0f m", func(s Scheme) float64 { return s.Results[m.ID].Median }, func(v float64) bool { return v < m.Floor })
		switch {
		case m.Probing:
			probing.Lines = append(probing.Lines, l)
		case m.Floor > 0:
			watching.Lines = append(watching.Lines, l)
		default:
			beyond.Lines = append(beyond.Lines, l)
		}
	}
	return []section{probing, watching, {"A year of nights, best estimator", []line{
		r.line("Median error, worst-off group", "%.0f m", func(s Scheme) float64 { return s.Results[bestAtHome].WorstGroup },
			func(v float64) bool { return v < worstGroupFloor }),
		r.line("Homes found within 50 m", "%.1f%%", func(s Scheme) float64 { return s.Results[bestAtHome].Within50 },
			func(v float64) bool { return v > within50Ceiling }),
	}}, beyond, {"Price", []line{
		r.line("Median displacement", "%.0f m", func(s Scheme) float64 { return s.Price.Displacement }, nil),
		r.line("Recall at 1 km", "%.0f%%", func(s Scheme) float64 { return s.Price.Recall }, nil),
		r.line("Bucket is right", "%.0f%%", func(s Scheme) float64 { return s.Price.BucketRight }, nil),
	}}}
}

// Measured returns the check's figures as text.
func (c Check) Measured() string {
	figures := make([]string, len(c.Values))
	for i, v := range c.Values {
		figures[i] = fmt.Sprintf("%.1f", v)
	}
	return strings.Join(figures, " / ") + " " + c.Unit
}

// Needs returns the check's limit as text.
func (c Check) Needs() string {
	if c.AtMost {
		return fmt.Sprintf("at most %v %s", c.Limit, c.Unit)
	}
	return fmt.Sprintf("at least %v %s", c.Limit, c.Unit)
}

// steadyHomes is the size of run at which the floors are clear of chance.
const steadyHomes = 5000

// Verdict sums up the checks in a sentence or two.
func (r *Report) Verdict() string {
	failed := 0
	for _, c := range r.Checks {
		if !c.Passed {
			failed++
		}
	}
	if failed == 0 {
		return fmt.Sprintf("Passed all %d checks.", len(r.Checks))
	}
	verdict := fmt.Sprintf("Failed %d of %d checks.", failed, len(r.Checks))
	if r.Homes < steadyHomes {
		verdict += fmt.Sprintf(" With under %d homes that can be chance.", steadyHomes)
	}
	return verdict
}

// WriteTable writes the report for a terminal.
func (r *Report) WriteTable(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "%d homes watched and %d probed at each of latitudes 0, 40 and 70; seed %d\ncloak %s\n\n",
		r.Homes, r.Targets, r.Seed, r.Privacy.CloakID())
	const label, column = "%-36s", "%10s"
	for half := range 2 {
		fmt.Fprintf(&out, label, "")
		for _, s := range r.Schemes {
			last := strings.LastIndex(s.Name, " ") + 1
			fmt.Fprintf(&out, column, [...]string{strings.TrimSpace(s.Name[:last]), s.Name[last:]}[half])
		}
		out.WriteString("\n")
	}
	for _, s := range r.sections() {
		out.WriteString(s.Title + "\n")
		for _, l := range s.Lines {
			fmt.Fprintf(&out, label, "  "+l.Name)
			for _, c := range l.Cells {
				fmt.Fprintf(&out, column, c.Text)
			}
			out.WriteString("\n")
		}
	}
	fmt.Fprintf(&out, "At wide precision: median displacement %.0f m, recall at 1 km %.0f%%, bucket right %.0f%%\n\n",
		r.Wide.Displacement, r.Wide.Recall, r.Wide.BucketRight)

	checks := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(checks, "\tCheck\tMeasured (latitude 0 / 40 / 70)\tNeeds")
	for _, c := range r.Checks {
		mark := "FAIL"
		if c.Passed {
			mark = "ok"
		}
		fmt.Fprintf(checks, "%s\t%s\t%s\t%s\n", mark, c.Name, c.Measured(), c.Needs())
	}
	if err := checks.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "%s\n%s\n", out.String(), r.Verdict())
	return err
}
