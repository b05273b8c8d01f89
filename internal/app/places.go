package app

import (
	"context"
	"time"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/places"
	"nearby/internal/store"
)

func (a *App) openPlaces(ctx context.Context) (err error) {
	deps := places.Deps{DB: a.DB, Keys: a.Keys, Limiter: a.Limiter, Datum: a.Config.Presence.Datum, Now: a.Now}
	// The staff use cases are opened later, but before any request.
	deps.Audit = func(w store.Writer, by authz.Caller, deed auditlog.Deed) error { return a.Staff.Audit(w, by, deed) }
	if a.Places, err = places.Open(ctx, deps); err != nil {
		return err
	}
	a.Jobs.Every(10*time.Second, "finish imports", a.Places.Sweep)
	// A full disk must not keep the node from serving: the job tries again.
	if err := a.Places.Sweep(ctx); err != nil {
		a.Log.Error("a committed import of places is not finished yet", "error", err)
	}
	return nil
}
