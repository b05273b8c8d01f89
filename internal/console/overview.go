package console

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/staff"
)

// spans are the numbers of days that the charts can show.
var spans = []int{7, 30, 90}

type overviewPage struct {
	staff.Overview
	Spans  []int
	Charts []chart
}

func (c *Console) overview(v *visit) error {
	span, _ := strconv.Atoi(cmp.Or(v.field("days"), "30")) // zero is not among the spans
	if !slices.Contains(spans, span) {
		return fault.Field("days", "must be one of %v", spans)
	}
	o, err := c.Staff.Overview(v.ctx, v.Caller, span)
	if err != nil {
		return err
	}
	days := make([]time.Time, len(o.Days))
	for i, d := range o.Days {
		days[i] = d.Date
	}
	of := func(name string, value func(*staff.Day) int64) series {
		s := series{Name: name}
		for i := range o.Days {
			s.Values = append(s.Values, value(&o.Days[i]))
		}
		return s
	}
	var signals, granted, withdrawn []series
	for _, p := range consent.Purposes {
		granted = append(granted, of(label(string(p)), func(d *staff.Day) int64 { return d.Granted[p] }))
		withdrawn = append(withdrawn, of(label(string(p)), func(d *staff.Day) int64 { return d.Withdrawn[p] }))
	}
	for _, kind := range abuse.Kinds {
		signals = append(signals, of(label(string(kind)), func(d *staff.Day) int64 { return d.Signals[kind] }))
	}
	return v.render("overview", "Overview", overviewPage{o, spans, []chart{
		lineChart("Unique people", days,
			of("Daily", func(d *staff.Day) int64 { return int64(d.Daily) }),
			of("Weekly", func(d *staff.Day) int64 { return int64(d.Weekly) }),
			of("Monthly", func(d *staff.Day) int64 { return int64(d.Monthly) })),
		barChart("Signals", days, signals...),
		barChart("Consents granted", days, granted...),
		barChart("Consents withdrawn", days, withdrawn...),
		lineChart("Reports and cases", days,
			of("Reports", func(d *staff.Day) int64 { return d.Reports }),
			of("Cases opened", func(d *staff.Day) int64 { return d.CasesOpened })),
	}})
}
