package app

import (
	"context"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/people"
)

type abuseParts struct {
	Abuse *abuse.Monitor
	// abuseStates is this node's memory, unless the backend sets it first.
	abuseStates abuse.States
}

func (a *App) openAbuse(context.Context) error {
	if a.abuseStates == nil {
		memory := new(abuse.Memory)
		a.abuseStates = memory
		a.sweep(30*time.Second, "abuse", memory.Sweep)
		a.Metrics.Gauge("nearby_abuse_people_tracked", "People with a trail or a tally.", func() int64 { return int64(memory.Len()) })
	}
	a.Abuse = abuse.New(abuse.Deps{
		Config: a.Config.Abuse, States: a.abuseStates, Cloak: a.Cloak,
		Roster: a.Roster, Limiter: a.Limiter, Metrics: a.Metrics, Now: a.Now,
	})
	a.Jobs.Every(time.Second/4, "merge abuse evidence", a.Abuse.Merge)
	a.Jobs.Every(time.Second/4, "deliver abuse signals", a.Abuse.Deliver)
	return nil
}

func (a *App) monitor() people.Monitor { return a.Abuse }
