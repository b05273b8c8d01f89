package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"nearby/internal/store"
)

const vacuumTimeout = time.Hour

const (
	foldSQL = `
		WITH gone AS (
			DELETE FROM nearby_counts WHERE name IN (SELECT name FROM nearby_counts GROUP BY name HAVING count(*) > 1)
			RETURNING name, delta)
		INSERT INTO nearby_counts SELECT name, sum(delta) FROM gone GROUP BY name HAVING sum(delta) <> 0`
	// pruneSQL drops the changes that the mark saw, once it is $1 old, and sets a
	// new mark. A clock that steps can make that early, which only resets nodes.
	pruneSQL = `
		WITH moved AS (
			UPDATE nearby_horizon SET pruned = mark, mark = pg_current_snapshot(), marked_at = now()
			WHERE marked_at NOT BETWEEN now() - $1::interval AND now() + $1::interval
			RETURNING pruned)
		DELETE FROM nearby_changes
		WHERE xid < (SELECT pg_snapshot_xmax(pruned) FROM moved) AND pg_visible_in_snapshot(xid, (SELECT pruned FROM moved))`
	markSQL = `UPDATE nearby_horizon SET mark = pg_current_snapshot(), marked_at = now()`
	// oldReadersSQL tells whether anything could still see what was deleted before transaction $1.
	oldReadersSQL = `
		SELECT pg_snapshot_xmin(pg_current_snapshot()) < $1::xid8
			OR EXISTS (
				SELECT FROM pg_stat_activity WHERE age(backend_xmin) > age(xid($1::xid8))
				AND (datname = current_database() OR datname IS NULL)
				AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum))
			OR EXISTS (SELECT FROM pg_replication_slots WHERE age(xmin) > age(xid($1::xid8)))`
	// FREEZE makes it wait for a page that is in use, instead of skipping it.
	// Truncating would take a lock that stops readers.
	vacuumSQL = `VACUUM (FREEZE, INDEX_CLEANUP true, TRUNCATE false) nearby_rows, nearby_changes, nearby_counts`
)

func (db *DB) keepTidy(life context.Context) {
	tick := time.NewTicker(db.timing.tidy)
	defer tick.Stop()
	for {
		select {
		case <-life.Done():
			return
		case <-tick.C:
			// What fails is done at the next tick, or by another node. Sync reports an outage.
			_ = db.tidy(life, foldSQL)
			_ = db.tidy(life, pruneSQL, db.timing.logAge)
		}
	}
}

// tidy runs a statement that nodes must not run at the same time.
func (db *DB) tidy(ctx context.Context, sql string, args ...any) error {
	t := &tx{ctx: ctx, db: db, begin: []string{"BEGIN"}}
	defer t.end()
	t.queue("SELECT pg_advisory_xact_lock($1)", tidyLock)
	t.queue(sql, args...)
	return t.commit()
}

// Compact implements store.DB as far as PostgreSQL can without stopping service.
// When it returns, nothing deleted before the call remains as a row version, an
// index entry or a key in the change log. Its bytes can remain in the unused space
// of pages until that is reused, as bounds in the inner pages of indexes, and in
// the write-ahead log, standbys and backups.
func (db *DB) Compact(ctx context.Context) error {
	if err := db.compact(ctx); err != nil {
		return store.NotSaved(fmt.Errorf("compact: %w", err))
	}
	return nil
}

func (db *DB) compact(ctx context.Context) error {
	if err := db.tidy(ctx, markSQL); err != nil {
		return err
	}
	if err := db.feed.await(ctx, db.feed.ask()).read; err != nil {
		return err
	}
	if err := pause(ctx, db.timing.grace); err != nil {
		return err
	}
	if err := db.tidy(ctx, pruneSQL, time.Duration(0)); err != nil {
		return err
	}
	if err := db.outwaitReaders(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, vacuumTimeout)
	defer cancel()
	_, err := db.pool.Exec(ctx, vacuumSQL)
	return err
}

// outwaitReaders returns once VACUUM is free to remove all that has been deleted.
func (db *DB) outwaitReaders(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, db.timing.oldReaders)
	defer cancel()
	var now uint64
	err := db.pool.QueryRow(ctx, "SELECT pg_snapshot_xmax(pg_current_snapshot())").Scan(&now)
	for held := false; err == nil; err = pause(ctx, db.timing.grace/10) {
		if err = db.pool.QueryRow(ctx, oldReadersSQL, now).Scan(&held); err != nil {
			break
		}
		if !held {
			return nil
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("an older transaction, backup or standby can still see the deleted rows: %w", err)
	}
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
