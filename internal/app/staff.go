package app

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"nearby/internal/abuse"
	"nearby/internal/auditlog"
	"nearby/internal/safety"
	"nearby/internal/staff"
	"nearby/internal/stats"
	"nearby/internal/store"
	"nearby/internal/webhook"
)

func (a *App) openStats(ctx context.Context) error {
	a.Stats = stats.NewTracker(a.DB, a.Keys)
	a.Jobs.Every(10*time.Second, "record activity", a.Stats.Flush)
	a.onClose(func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), a.Config.Server.ShutdownTimeout)
		defer cancel()
		if err := a.Stats.Flush(ctx); err != nil {
			a.Log.Warn("the last arrivals were not counted", "error", err)
		}
		return nil
	})
	a.Metrics.NewCounterFunc(prometheus.CounterOpts{
		Name: "nearby_activity_dropped_total", Help: "Arrivals left out of the statistics because the store fell behind.",
	}, func() float64 { return float64(a.Stats.Dropped()) })
	return nil
}

func (a *App) openStaff(ctx context.Context) error {
	c := &a.Config
	outbox, err := webhook.New(c.Webhooks, a.DB, a.Now, a.Log)
	if err != nil {
		return err
	}
	a.Safety = &safety.Desk{
		DB: a.DB, Limiter: a.Limiter, Outbox: outbox, Now: a.Now,
		ManyBlocks: c.Abuse.ManyBlocks, ManyReports: c.Abuse.ManyReports, RepeatAfter: c.Abuse.RepeatAfter,
		ReportsPerDay: c.Staff.ReportsPerDay,
	}
	a.Abuse.OnSignal(a.Safety.Raise)
	a.Staff = staff.New(staff.Deps{
		Retention: c.Staff.Retention, DB: a.DB, People: a.People, Audit: auditlog.New(a.DB, a.Keys),
		Desk: a.Safety, Outbox: outbox, Stats: a.Stats, Now: a.Now,
	})

	a.Jobs.Every(time.Second, "send webhooks", outbox.Deliver)
	a.Jobs.Shared(time.Hour, "prune staff records", a.Staff.Prune)
	a.Jobs.Shared(24*time.Hour, "sweep records", a.Staff.SweepPeople)
	a.staffMetrics(ctx, outbox)
	return nil
}

// staffMetrics come from the store, so every node reports the whole deployment's figures.
func (a *App) staffMetrics(ctx context.Context, outbox *webhook.Outbox) {
	stored := func(read func(store.Reader) (int64, error)) func() float64 {
		return func() float64 {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			var n int64
			if err := a.DB.View(ctx, func(r store.Reader) (err error) { n, err = read(r); return err }); err != nil {
				return math.NaN()
			}
			return float64(n)
		}
	}
	for _, kind := range abuse.Kinds {
		a.Metrics.NewCounterFunc(prometheus.CounterOpts{
			Name: "nearby_signals_total", Help: "Signals recorded in the deployment, by kind.", ConstLabels: prometheus.Labels{"kind": string(kind)},
		}, stored(func(r store.Reader) (int64, error) { counts, err := safety.CountSignals(r); return counts[kind], err }))
	}
	a.Metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "nearby_cases_open", Help: "Cases that wait for staff."},
		stored(func(r store.Reader) (int64, error) { counts, err := safety.CountCases(r); return counts.Open, err }))
	a.Metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "nearby_webhooks_backlog", Help: "Webhooks that the app has not yet taken."},
		stored(func(r store.Reader) (int64, error) { health, err := outbox.Health(r); return health.Backlog, err }))
	a.Metrics.NewCounterFunc(prometheus.CounterOpts{Name: "nearby_webhooks_dropped_total", Help: "Webhooks whose lifetime ran out."},
		stored(func(r store.Reader) (int64, error) { health, err := outbox.Health(r); return health.Dropped, err }))
}
