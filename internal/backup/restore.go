package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"nearby/internal/places"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
)

// workFolder, in the data folder, holds the stores that a restore works on.
const workFolder = "restoring"

func removeWork(dataDir string) error { return os.RemoveAll(filepath.Join(dataDir, workFolder)) }

// Target is the deployment that a backup is restored into.
type Target struct {
	StorePath string
	// ProofSince is the time from which the ledger is whole.
	ProofSince time.Time
	// Claim refuses a store that was made with another secret or cloak.
	Claim func(context.Context, store.DB) error
	// Open opens a node that serves nothing and runs no jobs, on the store in a folder.
	Open func(ctx context.Context, dataDir string) (Node, error)
}

// Node changes records through its roster, so that every feature hears of it.
type Node struct {
	Roster *roster.Roster
	io.Closer
}

// Found is what a restore found in the place of the store.
type Found uint8

// Only a Later store says who has withdrawn since the backup.
const (
	Nothing Found = iota
	Damaged
	// Unrelated is a store that was begun afresh, or is older than the backup.
	Unrelated
	Later
)

// Report is what a restore did. Its numbers count people.
type Report struct {
	TakenAt time.Time
	Found   Found
	// Erased and Withdrawn did so after the backup, and stay so.
	Erased, Withdrawn int
	// Protected got a block, a hiding or another protection from the other of the two stores.
	Protected int
	// AskedAgain had a consent ended by the restore.
	AskedAgain int
}

func (r *Report) count(o outcome) {
	one := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	r.Erased += one(o.erased)
	r.Withdrawn += one(o.withdrew)
	r.Protected += one(o.protected)
	r.AskedAgain += one(o.askedAgain)
}

// Restore replaces the target's store, in one rename after all else has worked.
//
// If that store is a later state of the backup's, it remains the base: it has seen
// every withdrawal and erasure, and only places and people's own protections come
// from the backup. Otherwise the backup is the base, and every consent in it is ended.
func Restore(ctx context.Context, file string, to Target) (report Report, err error) {
	if _, err := os.Stat(file); err != nil {
		return report, err
	}
	dataDir := filepath.Dir(to.StorePath)
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return report, err
	}
	// Only a batch is live at a time, so at its usual pace the collector would hardly rest.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	r := restore{Target: to, work: filepath.Join(dataDir, workFolder)}
	if err := r.takeOver(ctx); err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, r.closeWork(), removeWork(dataDir), r.unlock()) }()
	if err := removeWork(dataDir); err != nil {
		return report, err
	}
	if err := r.load(ctx, file); err != nil {
		return report, fmt.Errorf("%s cannot be restored: %w", file, err)
	}
	if err := r.compare(ctx); err != nil {
		return report, err
	}
	if err := r.merge(ctx); err != nil {
		return report, err
	}
	return r.report, r.replace(ctx)
}

type restore struct {
	Target
	work   string
	report Report
	// current is the store in place, if it opens; saved is the backup's; merged is the result.
	current, saved, merged *bolt.DB
	// held is current, or the lock of a store that is not open.
	held io.Closer
}

func (r *restore) storeIn(folder string) string {
	return filepath.Join(r.work, folder, filepath.Base(r.StorePath))
}

// takeOver keeps servers out of the data folder, and opens what is there.
func (r *restore) takeOver(ctx context.Context) (err error) {
	if _, err = os.Stat(r.StorePath); err == nil {
		r.current, err = bolt.Open(r.StorePath)
	}
	switch {
	case err == nil:
		r.held, r.report.Found = r.current, Unrelated
		if err = r.current.Check(ctx); errors.Is(err, bolt.ErrDamaged) {
			r.report.Found, err = Damaged, nil
		} else if err != nil {
			err = errors.Join(err, r.unlock())
		}
	case errors.Is(err, bolt.ErrDamaged):
		r.report.Found = Damaged
		fallthrough
	case errors.Is(err, fs.ErrNotExist):
		r.held, err = bolt.Lock(r.StorePath)
	case errors.Is(err, store.ErrNewer):
		err = fmt.Errorf("%w; restore with that version, or move the store away to give up all that happened after the backup", err)
	}
	if errors.Is(err, bolt.ErrInUse) {
		return fmt.Errorf("%w; stop the server first", err)
	}
	return err
}

func (r *restore) load(ctx context.Context, file string) (err error) {
	path := r.storeIn("saved")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if r.saved, err = bolt.OpenScratch(path); err != nil {
		return err
	}
	if r.report.TakenAt, err = load(ctx, file, r.saved); err != nil {
		return err
	}
	return r.Claim(ctx, r.saved)
}

// compare refuses another deployment's store, and tells a later one from an unrelated one.
func (r *restore) compare(ctx context.Context) error {
	if r.current == nil {
		return nil
	}
	if err := r.Claim(ctx, r.current); err != nil && !errors.Is(err, bolt.ErrDamaged) {
		return fmt.Errorf("the backup is good, but %s is not its store; move that away to restore here: %w", r.StorePath, err)
	}
	if r.report.Found == Damaged {
		return nil
	}
	return r.current.View(ctx, func(current store.Reader) error {
		return r.saved.View(ctx, func(saved store.Reader) error {
			later, err := follows(current, saved, r.ProofSince)
			if later {
				r.report.Found = Later
			}
			return err
		})
	})
}

// merge builds the new store.
func (r *restore) merge(ctx context.Context) (err error) {
	base, path := r.saved, r.storeIn("merged")
	if r.report.Found == Later {
		base = r.current
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := base.CopyScratch(ctx, path); err != nil {
		return err
	}
	node, err := r.Open(ctx, filepath.Dir(path))
	if err != nil {
		return err
	}
	people := merger{node: node, saved: r.saved, current: r.current, report: &r.report}
	if err := errors.Join(people.mergeAll(ctx), node.Close()); err != nil {
		return err
	}
	if r.merged, err = bolt.OpenScratch(path); err != nil {
		return err
	}
	if r.report.Found != Later {
		if err := people.carryErasures(ctx, r.merged); err != nil {
			return err
		}
		// What happened after the backup is lost, so this store follows no other backup.
		return r.merged.Update(ctx, beginLineage)
	}
	for _, table := range places.Tables() {
		if err := replaceTable(ctx, table, r.saved, r.merged); err != nil {
			return err
		}
	}
	return nil
}

func replaceTable(ctx context.Context, table store.Name, from, to store.DB) error {
	err := store.Walk(ctx, to, table, store.Range{}, func(rows []store.Row) error {
		return to.Update(ctx, func(w store.Writer) (err error) {
			for i := 0; i < len(rows) && err == nil; i++ {
				err = w.Delete(table, rows[i].Key)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	return from.View(ctx, func(r store.Reader) error {
		return eachBatch(r, table, func(b *batch) error { return to.Update(ctx, b.put) })
	})
}

// replace writes only live rows, so nothing that was erased reaches the new file.
func (r *restore) replace(ctx context.Context) (err error) {
	if r.current != nil {
		// Windows cannot replace a file that is open.
		if err := r.unlock(); err != nil {
			return err
		}
		if r.held, err = bolt.Lock(r.StorePath); err != nil {
			return err
		}
	}
	path := r.StorePath
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	return r.merged.Snapshot(ctx, path)
}

func (r *restore) closeWork() (problems error) {
	for _, db := range []*bolt.DB{r.saved, r.merged} {
		if db != nil {
			problems = errors.Join(problems, db.Close())
		}
	}
	return problems
}

func (r *restore) unlock() error {
	held := r.held
	if r.held = nil; held == nil {
		return nil
	}
	return held.Close()
}
