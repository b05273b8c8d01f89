// Package app assembles one node from its settings: the backend, the use cases,
// the background work and the HTTP handler. It holds no rules.
package app

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/consent"
	"nearby/internal/console"
	"nearby/internal/couriers"
	"nearby/internal/fanout"
	"nearby/internal/httpapi"
	"nearby/internal/jobs"
	"nearby/internal/metrics"
	"nearby/internal/people"
	"nearby/internal/places"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/safety"
	"nearby/internal/staff"
	"nearby/internal/stats"
	"nearby/internal/store"
)

// App is one node.
type App struct {
	Config config.Config
	Log    *slog.Logger
	Now    func() time.Time

	Keys     *privacy.Keys
	Cloak    *privacy.Cloak
	Areas    *privacy.Areas
	Verifier *authz.Verifier
	Metrics  *metrics.Registry
	Jobs     *jobs.Runner

	DB       store.DB
	Limiter  ratelimit.Limiter
	Roster   *roster.Roster
	Notices  *consent.Notices
	People   *people.Service
	Shakes   *people.Shakes
	Places   *places.Service
	Couriers *couriers.Service
	Abuse    *abuse.Monitor
	Safety   *safety.Desk
	Stats    *stats.Tracker
	Staff    *staff.Service
	Console  *console.Console

	Handler http.Handler

	// newSet returns the backend's presence set of the given name.
	newSet func(name string) presence.Set
	// check fails while the backend cannot serve.
	check       func(context.Context) error
	hub         fanout.Hub
	abuseStates abuse.States
	// duties run beside the server, which stops if one fails.
	duties []func(context.Context) error
	// closing is closed when shutdown begins.
	closing chan struct{}
	closers []func() error
}

// Open assembles a node from valid settings and starts its background work.
// Secrets that the settings lack come from the data folder.
func Open(ctx context.Context, c config.Config, log *slog.Logger, now func() time.Time) (*App, error) {
	a, start, err := assemble(ctx, c, log, now)
	if err == nil {
		start()
	}
	return a, err
}

// assemble is Open, except that background work waits for start.
func assemble(ctx context.Context, c config.Config, log *slog.Logger, now func() time.Time) (a *App, start func(), err error) {
	a = &App{Config: c, Log: log, Now: now, Metrics: metrics.New(), closing: make(chan struct{})}
	// The node's own work outlasts a shutdown signal, until Close.
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, stop)()
	for _, open := range []func(context.Context) error{
		a.openKeys, a.openBackend, a.openRoster, a.openAbuse, a.openStats, a.openPeople,
		a.openPlaces, a.openCouriers, a.openStaff, a.openConsole,
	} {
		if err := open(life); err != nil {
			stop()
			return nil, nil, errors.Join(err, a.Close())
		}
	}
	a.Handler = httpapi.New(httpapi.Deps{
		Config: a.Config.Server, Verifier: a.Verifier, People: a.People, Shakes: a.Shakes, Places: a.Places, Couriers: a.Couriers,
		Safety: a.Safety, Staff: a.Staff, Console: a.Console, Registry: a.Metrics, Check: a.check, Closing: a.closing, Now: now, Log: log,
	})

	var running sync.WaitGroup
	a.onClose(func() error { stop(); running.Wait(); return nil })
	return a, func() { running.Go(func() { a.Jobs.Run(life) }) }, nil
}

// onClose adds a step to Close, which takes them in reverse.
func (a *App) onClose(step func() error) { a.closers = append(a.closers, step) }

// Close stops the background work and closes the backend.
func (a *App) Close() (problems error) {
	for _, step := range slices.Backward(a.closers) {
		problems = errors.Join(problems, step())
	}
	a.closers = nil
	return problems
}
