package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"nearby/internal/config"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
	"nearby/internal/store/postgres"
	"nearby/internal/valkey"
)

func (a *App) openCluster(ctx context.Context) error {
	// Valkey comes first, so that a node which is refused there claims no database.
	client, err := valkey.Open(ctx, a.Config.Valkey, a.Keys, a.Log)
	if err != nil {
		return err
	}
	a.onClose(client.Close)
	db, err := postgres.Open(ctx, a.Config.PostgresURL)
	if err != nil {
		return err
	}
	if err := a.useStore(ctx, db); err != nil {
		return err
	}
	profiles, err := valkey.NewProfiles(ctx, a.Config.Valkey, db, func(ctx context.Context, ids []person.ID) ([]presence.Profile, error) {
		return a.Roster.Profiles(ctx, ids)
	})
	if err != nil {
		return err
	}
	a.Metrics.Gauge("nearby_profile_cache_bytes", "Size of this node's cache of people's records.", profiles.Bytes)
	a.Jobs.Every(30*time.Second, "sweep profiles", profiles.Sweep)
	a.Jobs.Every(30*time.Second, "inspect valkey", client.Inspect)
	a.check = func(ctx context.Context) error { return errors.Join(client.Check(ctx), db.Sync(ctx)) }

	limiter := client.NewLimiter(a.Config.Limits)
	a.Limiter, a.hub, a.abuseStates = limiter, client.NewHub(), client.NewStates()
	a.newSet = func(name string) presence.Set {
		set := client.NewSet(name, limiter, profiles)
		a.Jobs.Every(min(10*time.Second, a.Config.Presence.Lifetime), "sweep "+name, func(ctx context.Context) error {
			return set.Sweep(ctx, a.Now())
		})
		return set
	}
	return nil
}

// CopyToPostgres copies the embedded store, which no server may have open, into an empty database.
func CopyToPostgres(ctx context.Context, c config.Config, url string) (err error) {
	// To open a store that is not there would create it.
	if _, err := os.Stat(c.StorePath()); err != nil {
		return fmt.Errorf("find the store to copy (--data names its folder): %w", err)
	}
	from, err := bolt.Open(c.StorePath())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	if err := from.Check(ctx); err != nil {
		return err
	}
	to, err := postgres.Open(ctx, url)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	if err = store.Copy(ctx, from, to); errors.Is(err, store.ErrNotEmpty) {
		return fmt.Errorf("%w; copy into a new database, before any node has started on it", err)
	}
	return err
}
