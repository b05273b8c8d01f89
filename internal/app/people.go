package app

import (
	"context"
	"time"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/people"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/roster"
)

func (a *App) openKeys(ctx context.Context) (err error) {
	if err := a.Config.FillSecret(); err != nil {
		return err
	}
	if err := a.Config.FillJWTSecret(); err != nil {
		return err
	}
	if a.Keys, err = privacy.NewKeys(a.Config.Secret); err != nil {
		return err
	}
	a.Cloak = privacy.NewCloak(a.Keys, a.Config.Privacy)
	if a.Areas, err = privacy.LoadAreas(a.Config.Privacy, a.Cloak); err != nil {
		return err
	}
	a.Metrics.Gauge("nearby_issuers_down", "Identity providers whose keys cannot be fetched.", func() int64 { return int64(len(a.Verifier.Down())) })
	a.Verifier, err = authz.New(ctx, a.Config.Auth, a.Keys, a.Now, a.Log)
	return err
}

func (a *App) openRoster(ctx context.Context) (err error) {
	a.Roster = roster.New(a.DB, a.Now, a.Log)
	a.Jobs.Shared(24*time.Hour, "prune consent proof", func(ctx context.Context) error {
		return consent.Prune(ctx, a.DB, a.Now().AddDate(0, 0, -a.Config.Retention.ConsentProofDays))
	})
	a.Notices, err = consent.LoadNotices(ctx, a.DB)
	return err
}

// presenceSet returns a new set of the backend's, which the roster knows of.
func (a *App) presenceSet(name string) presence.Set {
	set := a.newSet(name)
	a.Roster.Track(set)
	return set
}

func (a *App) openPeople(ctx context.Context) error {
	present := a.presenceSet("people")
	a.People = people.New(people.Deps{
		Config: a.Config.Presence, DB: a.DB, Roster: a.Roster, Notices: a.Notices, Present: present, Limiter: a.Limiter,
		Keys: a.Keys, Areas: a.Areas, Buckets: a.Config.Privacy.Buckets(), Verifier: a.Verifier,
		Monitor: a.Abuse, Active: a.Stats.Active, Now: a.Now,
	})
	a.People.AddSection("abuse", a.Abuse.Export)
	a.Jobs.Every(time.Second/2, "end pauses", a.People.Wake)
	a.Metrics.Gauge("nearby_people_present", "People whose position is held.", func() int64 {
		count, _ := present.Count(ctx, a.Now()) // an outage shows in other metrics
		return int64(count)
	})
	return nil
}
