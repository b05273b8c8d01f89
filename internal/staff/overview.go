package staff

import (
	"cmp"
	"context"
	"errors"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/roster"
	"nearby/internal/safety"
	"nearby/internal/stats"
	"nearby/internal/store"
)

// The usual and the greatest number of days in an overview.
const (
	DefaultOverviewDays = 30
	MaxOverviewDays     = 366
	// returnDays is the least that return rates cover: no day of the last 30 is 30 days old.
	returnDays = 90
)

// Overview is the deployment in figures. It names nobody and no place.
type Overview struct {
	Present  int           `json:"present"`
	OnRecord int64         `json:"on_record"`
	Cases    safety.Counts `json:"cases"`
	// Uniques is that of today.
	Uniques stats.Uniques `json:"uniques"`
	// Returns sums those of the last 90 days or more, for each of stats.ReturnDays.
	Returns []stats.Return `json:"returns"`
	// Days ends with today.
	Days []Day `json:"days"`
}

// Day is the figures of one day, in UTC.
type Day struct {
	stats.Day
	safety.Trend
	Granted   map[consent.Purpose]int64 `json:"granted"`
	Withdrawn map[consent.Purpose]int64 `json:"withdrawn"`
}

// Overview returns the figures of a number of days, or of the usual number if that is zero.
func (s *Service) Overview(ctx context.Context, caller authz.Caller, days int) (Overview, error) {
	return read(ctx, s, caller, Anyone, func(d *Deps) (o Overview, unlogged auditlog.Deed, err error) {
		if days = cmp.Or(days, DefaultOverviewDays); days < 1 || days > MaxOverviewDays {
			return o, unlogged, fault.Field("days", "must be from 1 to %d", MaxOverviewDays)
		}
		if o.Present, err = d.People.Present.Count(ctx, d.Now()); err == nil {
			err = d.DB.View(ctx, func(r store.Reader) error { return d.fill(r, &o, days) })
		}
		return o, unlogged, err
	})
}

func (d *Deps) fill(r store.Reader, o *Overview, days int) error {
	series, seriesErr := stats.Series(r, d.Now(), max(days, returnDays))
	trends, trendsErr := safety.ReadTrends(r)
	consents, consentsErr := consent.ReadCounts(r)
	cases, casesErr := safety.CountCases(r)
	onRecord, err := roster.Count(r)
	if err := errors.Join(seriesErr, trendsErr, consentsErr, casesErr, err); err != nil {
		return err
	}
	o.OnRecord, o.Cases, o.Uniques = onRecord, cases, series[len(series)-1].Uniques
	for _, gap := range stats.ReturnDays {
		o.Returns = append(o.Returns, stats.Return{AfterDays: gap})
	}
	for _, figures := range series {
		day := Day{figures, trends.On(figures.Date), map[consent.Purpose]int64{}, map[consent.Purpose]int64{}}
		for _, p := range consent.Purposes {
			day.Granted[p], day.Withdrawn[p] = consents.On(day.Date, p, consent.Granted), consents.On(day.Date, p, consent.Withdrawn)
		}
		o.Days = append(o.Days, day)
		for i, back := range figures.Returns {
			o.Returns[i].Cohort += back.Cohort
			o.Returns[i].Returned += back.Returned
		}
	}
	o.Days = o.Days[len(o.Days)-days:]
	return nil
}
