package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"nearby/internal/store"
	"nearby/internal/store/follow"
)

const (
	// changesSQL returns one row that says where the log stands. Then come the rows
	// written by the transactions that an earlier snapshot could not see: those
	// from $1 on, and those in $2, which were running. So the order of commits does
	// not matter, and a long transaction costs one probe of the index.
	changesSQL = `
		SELECT format, concat_ws(' ', s.tableoid, s.xmin), pg_current_snapshot()::text, pruned::text,
			NULL::text, NULL::bytea, NULL::bytea
		FROM nearby_store s, nearby_horizon
		UNION ALL
		SELECT NULL, NULL, NULL, NULL, c.tbl, c.key, (SELECT value FROM nearby_rows r WHERE r.tbl = c.tbl AND r.key = c.key)
		FROM (
			SELECT tbl, unnest(keys) AS key FROM nearby_changes WHERE xid >= $1::xid8
			UNION ALL
			SELECT tbl, unnest(keys) FROM nearby_changes WHERE xid = ANY ($2::xid8[])) c`
	snapshotSQL = `SELECT pg_current_snapshot()::text`
	followSQL   = `INSERT INTO nearby_followed SELECT unnest($1::text[]) ON CONFLICT DO NOTHING`
	// A dump from another server holds transaction ids that this one has yet to reach.
	dropForeignChangesSQL = `DELETE FROM nearby_changes WHERE xid >= pg_snapshot_xmax(pg_current_snapshot())`
	dropForeignHorizonSQL = `
		UPDATE nearby_horizon SET pruned = pg_current_snapshot(), mark = pg_current_snapshot(), marked_at = now()
		WHERE greatest(pg_snapshot_xmax(pruned), pg_snapshot_xmax(mark)) > pg_snapshot_xmax(pg_current_snapshot())`
)

// feed reads the change log for this node's followers.
type feed struct {
	db *DB
	// pool has one connection, so that Sync never waits behind other work.
	pool *pgxpool.Pool
	// tables has a key for each table that is followed here.
	tables sync.Map

	// next is the round that has not begun, and wanted asks for it.
	next   atomic.Pointer[round]
	wanted chan struct{}

	// turn is held to use the fields below it.
	turn      chan struct{}
	followers follow.Set
	at        position
}

// position is how far the log has been read.
type position struct {
	// history changes when the server restarts or fails over, or the database is
	// restored. Any of those could have taken commits back, which no log would show.
	history string
	seen    snapshot
	// seenText is seen as the server gave it on conn, and still says that it gave the same the time before.
	seenText string
	conn     *pgx.Conn
	still    bool
}

func newFeed(life context.Context, db *DB, config *pgxpool.Config) (f *feed, err error) {
	f = &feed{db: db, wanted: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
	f.next.Store(&round{done: make(chan struct{})})
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0
	f.pool, err = pgxpool.NewWithConfig(life, config)
	return f, err
}

func (f *feed) follows(table store.Name) bool {
	_, ok := f.tables.Load(table)
	return ok
}

// Follow implements store.DB. Sync waits while the table is replayed.
func (db *DB) Follow(ctx context.Context, table store.Name, follower store.Follower) error {
	f := db.feed
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return store.Unreadable(ctx.Err())
	}
	f.tables.Store(table, nil)
	if err := f.check(ctx); err != nil {
		return store.Unreadable(err)
	}
	if err := f.register(ctx, table); err != nil {
		return store.Unreadable(err)
	}
	return db.View(ctx, func(r store.Reader) error { return f.followers.Add(r, table, follower) })
}

// register has every node log its changes to tables. It runs alone, so each writer
// either commits before it or sees it.
func (f *feed) register(ctx context.Context, tables ...store.Name) error {
	if len(tables) == 0 {
		return nil
	}
	t := &tx{ctx: ctx, db: f.db, begin: beginAlone}
	defer t.end()
	t.queue(followSQL, tables)
	return t.commit()
}

// check gives the followers every change committed before the call, or makes them
// stale if the log cannot.
func (f *feed) check(ctx context.Context) error {
	now, whole, err := f.read(ctx, f.at)
	if err == nil && !whole {
		f.followers.Missed()
		f.at = position{}
		if err = f.adopt(ctx); err == nil {
			now, _, err = f.read(ctx, position{})
		}
	}
	if err == nil {
		f.at = now
	}
	return err
}

// adopt readies the log of a database that may have been restored from a backup.
func (f *feed) adopt(ctx context.Context) error {
	t := &tx{ctx: ctx, db: f.db, begin: []string{"BEGIN"}}
	defer t.end()
	t.queue(dropForeignHorizonSQL)
	t.queue(dropForeignChangesSQL)
	if err := t.commit(); err != nil {
		return err
	}
	return f.register(ctx, f.followers.Tables()...)
}

// read returns the log's present position. If the log holds all that has happened
// since from, it applies that, and reports true.
func (f *feed) read(ctx context.Context, from position) (now position, whole bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, f.db.timing.call)
	defer cancel()
	conn, err := f.pool.Acquire(ctx)
	if err != nil {
		return now, false, err
	}
	defer conn.Release()
	defer func() {
		if err != nil {
			// Whatever cut this connection has probably cut the idle ones, and a
			// backlog that takes too long to read would only grow.
			if conn.Conn().IsClosed() {
				f.db.pool.Reset()
			}
			if whole && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				f.at = position{}
			}
		}
	}()

	// While no transaction ends, nothing can have changed, and that costs far less to ask.
	if from.still && from.conn == conn.Conn() {
		var seenText string
		if err := conn.QueryRow(ctx, snapshotSQL).Scan(&seenText); err != nil || seenText == from.seenText {
			return from, err == nil, err
		}
	}
	if from.history == "" {
		from.seen = snapshot{next: math.MaxInt64}
	}
	rows, err := conn.Query(ctx, changesSQL, from.seen.next, from.seen.running)
	if err != nil {
		return now, false, err
	}
	defer rows.Close()
	now, pruned, err := scanHead(rows)
	if err != nil {
		return now, false, err
	}
	now.history += " " + conn.Conn().PgConn().CustomData()[serverKey].(string)
	now.conn, now.still = conn.Conn(), now.seenText == from.seenText
	if now.history != from.history || !now.seen.covers(from.seen) || !from.seen.covers(pruned) {
		return now, false, nil
	}
	for rows.Next() {
		var table string
		var key, value []byte
		if err := rows.Scan(nil, nil, nil, nil, &table, &key, &value); err != nil {
			return now, true, err
		}
		f.followers.Apply(store.Name(table), key, value)
	}
	return now, true, rows.Err()
}

func scanHead(rows pgx.Rows) (now position, pruned snapshot, err error) {
	if !rows.Next() {
		return now, pruned, errors.Join(rows.Err(), errors.New("the change log gave no position"))
	}
	var format int
	var prunedText string
	if err := rows.Scan(&format, &now.history, &now.seenText, &prunedText, nil, nil, nil); err != nil {
		return now, pruned, err
	}
	if err := store.CheckFormat(format); err != nil {
		return now, pruned, err
	}
	if now.seen, err = parseSnapshot(now.seenText); err != nil {
		return now, pruned, fmt.Errorf("read the change log's position: %w", err)
	}
	pruned, err = parseSnapshot(prunedText)
	return now, pruned, err
}
