package app

import (
	"context"
	"time"

	"nearby/internal/places"
)

type placesParts struct{ Places *places.Service }

func (a *App) openPlaces(ctx context.Context) (err error) {
	deps := places.Deps{DB: a.DB, Keys: a.Keys, Limiter: a.Limiter, Datum: a.Config.Presence.Datum, Now: a.Now}
	if a.Places, err = places.Open(ctx, deps); err != nil {
		return err
	}
	a.routes.Places = a.Places
	a.Jobs.Every(10*time.Second, "finish imports", a.Places.Sweep)
	// A full disk must not keep the node from serving: the job tries again.
	if err := a.Places.Sweep(ctx); err != nil {
		a.Log.Error("a committed import of places is not finished yet", "error", err)
	}
	return nil
}
