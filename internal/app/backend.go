package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/backup"
	"nearby/internal/fanout"
	"nearby/internal/jobs"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
)

var (
	errWrongSecret = errors.New("this store was made with another secret; set NEARBY_SECRET to that one, since a new secret would change every id and cloak")
	errNewCloak    = errors.New("this store was made with other cloak sizes; put back the privacy settings, since a second cloak for the same people reveals more than either")
)

func (a *App) openBackend(ctx context.Context) error {
	if a.Config.Clustered() {
		return a.openCluster(ctx)
	}
	if err := os.MkdirAll(a.Config.DataDir, 0o700); err != nil {
		return err
	}
	db, err := bolt.Open(a.Config.StorePath())
	if err == nil && db.Size() > checkedFirst {
		a.duties = append(a.duties, func(ctx context.Context) error { return a.checkStore(ctx, db.CheckRows) })
	} else if err == nil {
		if err = a.checkStore(ctx, db.Check); err != nil {
			return errors.Join(err, db.Close())
		}
	}
	if err != nil {
		return advise(err)
	}
	if err := a.useStore(ctx, db); err != nil {
		return err
	}
	if err := backup.Adopt(ctx, a.Config.DataDir, db); err != nil {
		return err
	}
	a.Metrics.Gauge("nearby_store_bytes", "Size of the embedded store's file.", db.Size)
	a.check = func(ctx context.Context) error { return db.View(ctx, func(store.Reader) error { return nil }) }

	limiter := ratelimit.NewMemory(a.Config.Limits)
	a.Limiter = limiter
	a.sweep(3*time.Second, "limits", limiter.Sweep)
	a.newSet = func(name string) presence.Set {
		set := presence.NewMemory(limiter, a.Now())
		a.sweep(min(10*time.Second, a.Config.Presence.Lifetime), name, set.Sweep)
		return set
	}
	states := new(abuse.Memory)
	a.hub, a.abuseStates = new(fanout.Memory), states
	a.sweep(30*time.Second, "abuse", states.Sweep)
	a.Metrics.Gauge("nearby_abuse_people_tracked", "People with a trail or a tally.", func() int64 { return int64(states.Len()) })
	return nil
}

// checkedFirst is the largest store that is read whole before the node serves. A
// larger one is read while it serves; each row is verified as it is used in any case.
var checkedFirst int64 = 128 << 20

func (a *App) checkStore(ctx context.Context, check func(context.Context) error) error {
	if err := check(ctx); err != nil && ctx.Err() == nil {
		return advise(fmt.Errorf("check the store %s: %w", a.Config.StorePath(), err))
	}
	return nil
}

func advise(err error) error {
	if errors.Is(err, bolt.ErrDamaged) {
		return fmt.Errorf("%w; nearby restore can replace it from a backup", err)
	}
	return err
}

// useStore takes over an open store, if it belongs to these settings.
func (a *App) useStore(ctx context.Context, db store.DB) error {
	a.DB, a.Jobs = db, jobs.NewRunner(db, a.Now, a.Log, a.Metrics)
	a.onClose(db.Close)
	a.Jobs.Shared(a.Config.Retention.CompactEvery, "compact", db.Compact)
	return claim(ctx, db, a.Keys, a.Config.Privacy)
}

func claim(ctx context.Context, db store.DB, keys *privacy.Keys, c privacy.Config) error {
	if err := store.Claim(ctx, db, "secret", keys.Fingerprint(), errWrongSecret); err != nil {
		return err
	}
	return store.Claim(ctx, db, "cloak", c.CloakID(), errNewCloak)
}

// sweep frees what has expired in this node's memory.
func (a *App) sweep(every time.Duration, name string, sweep func(context.Context, time.Time)) {
	a.Jobs.Every(every, "sweep "+name, func(ctx context.Context) error {
		sweep(ctx, a.Now())
		return nil
	})
}
