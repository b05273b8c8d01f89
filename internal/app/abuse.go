package app

import (
	"context"
	"time"

	"nearby/internal/abuse"
)

func (a *App) openAbuse(context.Context) error {
	a.Abuse = abuse.New(abuse.Deps{
		Config: a.Config.Abuse, States: a.abuseStates, Cloak: a.Cloak,
		Roster: a.Roster, Limiter: a.Limiter, Metrics: a.Metrics, Now: a.Now,
	})
	a.Jobs.Every(time.Second/4, "merge abuse evidence", a.Abuse.Merge)
	a.Jobs.Every(time.Second/4, "deliver abuse signals", a.Abuse.Deliver)
	return nil
}
