package console

import (
	"strconv"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/staff"
)

type overviewPage struct {
	staff.Overview
	Spans  []int
	Charts []chart
}

func (c *Console) overview(v *visit) error {
	var span int
	if text := v.field("days"); text != "" {
		var err error
		if span, err = strconv.Atoi(text); err != nil {
			return fault.Field("days", "must be a whole number")
		}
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
	var signals []series
	for _, kind := range abuse.Kinds {
		signals = append(signals, of(label(string(kind)), func(d *staff.Day) int64 { return d.Signals[kind] }))
	}
	return v.render("overview", "Overview", overviewPage{o, []int{7, staff.DefaultOverviewDays, 90}, []chart{
		lineChart("Unique people", days,
			of("Daily", func(d *staff.Day) int64 { return int64(d.Daily) }),
			of("Weekly", func(d *staff.Day) int64 { return int64(d.Weekly) }),
			of("Monthly", func(d *staff.Day) int64 { return int64(d.Monthly) })),
		barChart("Consents", days,
			of("Granted", func(d *staff.Day) int64 { return allPurposes(d.Granted) }),
			of("Withdrawn", func(d *staff.Day) int64 { return allPurposes(d.Withdrawn) })),
		barChart("Signals", days, signals...),
		lineChart("Reports and cases", days,
			of("Reports", func(d *staff.Day) int64 { return d.Reports }),
			of("Cases opened", func(d *staff.Day) int64 { return d.CasesOpened })),
	}})
}

func allPurposes(counts map[consent.Purpose]int64) (total int64) {
	for _, n := range counts {
		total += n
	}
	return total
}
