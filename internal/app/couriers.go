package app

import (
	"context"
	"time"

	"nearby/internal/couriers"
	"nearby/internal/people"
)

func (a *App) openCouriers(ctx context.Context) (err error) {
	present := a.presenceSet("couriers")
	a.Couriers, err = couriers.New(ctx, couriers.Deps{
		Config: a.Config.Couriers, DB: a.DB, Roster: a.Roster, Notices: a.Notices, People: a.People, Limiter: a.Limiter,
		Keys: a.Keys, Cloak: a.Cloak, Areas: a.Areas, Buckets: a.Config.Privacy.Buckets(), Verifier: a.Verifier,
		Present: present, Fleet: a.presenceSet("fleet"), Hub: a.hub, Now: a.Now,
		// Streams must leave connections for the requests that feed and end them.
		MaxStreams: a.Config.Server.MaxConnections * 3 / 4,
	})
	if err != nil {
		return err
	}
	a.Jobs.Every(couriers.TendEvery, "tend streams", a.Couriers.Tend)
	a.Jobs.Shared(time.Hour, "prune shares", a.Couriers.Prune)
	a.Metrics.Gauge("nearby_share_streams", "Streams of shares that are open on this node.", func() int64 { return int64(a.Couriers.OpenStreams()) })
	a.Metrics.Gauge("nearby_couriers_present", "Couriers whose position is held.", func() int64 {
		count, _ := present.Count(ctx, a.Now()) // an outage shows in other metrics
		return int64(count)
	})
	a.Shakes = people.NewShakes(a.People, a.Config.Shake, a.presenceSet)
	return nil
}
