package staff

import (
	"context"
	"errors"
	"fmt"
	"time"

	"nearby/internal/consent"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/safety"
	"nearby/internal/stats"
	"nearby/internal/store"
)

// Retention sets for how many days each kind of record is kept.
type Retention struct {
	SignalDays int `yaml:"signal_days" env:"SIGNAL_DAYS"`
	ReportDays int `yaml:"report_days" env:"REPORT_DAYS"`
	// ClosedCaseDays also covers what staff put on a person's timeline.
	ClosedCaseDays int `yaml:"closed_case_days" env:"CLOSED_CASE_DAYS"`
	// OpenCaseDays runs from a case's last signal or report.
	OpenCaseDays int `yaml:"open_case_days" env:"OPEN_CASE_DAYS"`
	AuditDays    int `yaml:"audit_days" env:"AUDIT_DAYS"`
	// StatisticsDays covers the daily figures, which name nobody.
	StatisticsDays int `yaml:"statistics_days" env:"STATISTICS_DAYS"`
	// ActivityDays covers each person's active days, except their latest.
	ActivityDays int `yaml:"activity_days" env:"ACTIVITY_DAYS"`
	// InactiveDays is how long after their last activity or change of record a person is erased.
	InactiveDays int `yaml:"inactive_days" env:"INACTIVE_DAYS"`
}

// DefaultRetention keeps the evidence of an open case for as long as the case.
func DefaultRetention() Retention {
	return Retention{
		SignalDays: 90, ReportDays: 365, ClosedCaseDays: 365, OpenCaseDays: 90,
		AuditDays: 730, StatisticsDays: 400, ActivityDays: 35, InactiveDays: 730,
	}
}

// Validate reports every period that is out of range.
func (r Retention) Validate() error {
	var problems []error
	check := func(name string, days, least, most int) {
		if days < least || days > most {
			problems = append(problems, fmt.Errorf("staff.retention.%s must be from %d to %d", name, least, most))
		}
	}
	const longest = 3650
	check("signal_days", r.SignalDays, 1, longest)
	check("report_days", r.ReportDays, 1, longest)
	check("closed_case_days", r.ClosedCaseDays, 1, longest)
	check("open_case_days", r.OpenCaseDays, 1, longest)
	check("audit_days", r.AuditDays, 1, longest)
	check("statistics_days", r.StatisticsDays, stats.SketchDays, longest)
	check("activity_days", r.ActivityDays, stats.MinActivityDays, stats.MaxActivityDays)
	check("inactive_days", r.InactiveDays, 1, longest)
	return errors.Join(problems...)
}

// Prune deletes the records that have outlived their retention. It is the system's work, and has no caller.
func (s *Service) Prune(ctx context.Context) error {
	d := &s.deps
	keep, now := d.Retention, d.Now()
	ago := func(days int) time.Time { return now.AddDate(0, 0, -days) }
	err := errors.Join(
		d.Desk.Prune(ctx, safety.Cutoffs{
			Signals: ago(keep.SignalDays), Reports: ago(keep.ReportDays), ClosedCases: ago(keep.ClosedCaseDays), OpenCases: ago(keep.OpenCaseDays),
		}),
		d.Audit.Prune(ctx, ago(keep.AuditDays)), d.Outbox.Prune(ctx), d.Stats.CloseDays(ctx, now, keep.StatisticsDays),
	)
	for _, prefix := range []string{stats.Counters, safety.Counters, "consent/day/"} {
		err = errors.Join(err, stats.PruneCounters(ctx, d.DB, prefix, now, keep.StatisticsDays))
	}
	return err
}

// SweepPeople reads every record, to drop the measures that have lapsed and to
// erase those who have been inactive too long. It is the system's work, and has no caller.
func (s *Service) SweepPeople(ctx context.Context) error {
	d := &s.deps
	now := d.Now()
	cutoff := now.AddDate(0, 0, -d.Retention.InactiveDays)
	err := store.Sweep(ctx, d.DB, roster.Records.Name(), store.Range{}, func(rows []store.Row) error {
		due, err := d.dueForSweep(ctx, rows, now, cutoff)
		for i := 0; i < len(due) && err == nil; i++ {
			if err = ctx.Err(); err == nil {
				err = d.sweep(ctx, due[i], cutoff)
			}
		}
		return err
	})
	return errors.Join(err, d.Stats.TrimActivity(ctx, now, d.Retention.ActivityDays))
}

func (d *Deps) dueForSweep(ctx context.Context, rows []store.Row, now, cutoff time.Time) (due []person.ID, err error) {
	lapsed := func(r roster.Restriction) bool { return !r.Since.IsZero() && !r.Stands(now) }
	var unchanged []person.ID
	for _, row := range rows {
		record, err := roster.Records.Decode(row.Value)
		switch {
		case err != nil:
			return nil, err
		case lapsed(record.Suspension) || lapsed(record.Hiding):
			due = append(due, person.ID(row.Key))
		case unchangedSince(&record, cutoff):
			unchanged = append(unchanged, person.ID(row.Key))
		}
	}
	if len(unchanged) == 0 {
		return due, nil
	}
	err = d.DB.View(ctx, func(r store.Reader) error {
		absent, err := stats.AbsentSince(r, cutoff, unchanged...)
		due = append(due, absent...)
		return err
	})
	return due, err
}

func unchangedSince(r *roster.Record, cutoff time.Time) bool {
	return r.Identity != person.Identity{} && r.ChangedAt().Before(cutoff)
}

// sweep judges one person again, in the transaction that changes them.
func (d *Deps) sweep(ctx context.Context, id person.ID, cutoff time.Time) error {
	// Someone who has just come back may not be in the activity table yet.
	present, err := d.People.Present.Members(ctx, d.Now(), id)
	if err != nil {
		return err
	}
	_, err = d.People.Roster.Edit(ctx, id, func(w store.Writer, c *roster.Change) error {
		absent, err := stats.AbsentSince(w, cutoff, id)
		if len(absent) > 0 && len(present) == 0 && unchangedSince(&c.Before, cutoff) {
			return c.Erase(w, consent.Act{Actor: consent.BySystem, Source: "inactivity"})
		}
		c.After.DropLapsed(c.At)
		return err
	})
	return err
}
