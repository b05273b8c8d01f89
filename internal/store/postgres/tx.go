package postgres

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"nearby/internal/store"
)

// The statements that open a transaction. LOCK takes no snapshot, so a writer that
// waited at the gate sees all that was committed while it waited.
var (
	beginView = []string{
		"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
		"SET LOCAL idle_in_transaction_session_timeout = '2min'",
	}
	beginShared = []string{"BEGIN ISOLATION LEVEL SERIALIZABLE", "LOCK nearby_gate IN ROW SHARE MODE"}
	beginAlone  = []string{"BEGIN ISOLATION LEVEL SERIALIZABLE", "LOCK nearby_gate IN EXCLUSIVE MODE"}
)

// tx is a transaction that spends as few round trips as it can: it begins with its
// first query, and statements whose results are not needed travel with the next one.
type tx struct {
	ctx   context.Context
	db    *DB
	begin []string
	conn  *pgxpool.Conn
	// queued statements go with the next round trip.
	queued []*pgx.QueuedQuery
	// err is the first failure, which ends the transaction even if its caller ignores it.
	err error
}

func (t *tx) queue(sql string, args ...any) *pgx.QueuedQuery {
	q := &pgx.QueuedQuery{SQL: sql, Arguments: args}
	t.queued = append(t.queued, q)
	return q
}

// query sends what is queued and then sql, and calls row for each row of its result.
func (t *tx) query(row func(pgx.Rows) error, sql string, args ...any) error {
	t.queue(sql, args...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := row(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	if err := t.send(); err != nil {
		return store.Unreadable(err)
	}
	return nil
}

func (t *tx) commit() error {
	t.queue("COMMIT")
	return t.send()
}

func (t *tx) send() error {
	statements := t.queued
	t.queued = nil
	if t.err != nil {
		return t.err
	}
	ctx, cancel := context.WithTimeout(t.ctx, t.db.timing.call)
	defer cancel()
	if t.conn == nil {
		if t.conn, t.err = t.db.pool.Acquire(ctx); t.err != nil {
			return t.err
		}
		var begin pgx.Batch
		for _, sql := range t.begin {
			begin.Queue(sql)
		}
		statements = slices.Concat(begin.QueuedQueries, statements)
	}
	t.err = t.conn.SendBatch(ctx, &pgx.Batch{QueuedQueries: statements}).Close()
	if t.err != nil && ctx.Err() == nil && t.conn.Conn().IsClosed() {
		// The server has probably restarted, and so the idle connections are dead too.
		t.db.pool.Reset()
	}
	return t.err
}

// end rolls back what was not committed. The caller does not wait for that.
func (t *tx) end() {
	conn := t.conn
	t.conn, t.err = nil, errors.New("the transaction has ended")
	if conn == nil {
		return
	}
	if conn.Conn().IsClosed() || conn.Conn().PgConn().TxStatus() == 'I' {
		conn.Release()
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), t.db.timing.call)
		defer cancel()
		_, _ = conn.Exec(ctx, "ROLLBACK") // Release closes a connection that is still in a transaction.
		conn.Release()
	}()
}

// conflict reports whether err is PostgreSQL refusing a transaction that may pass if it is run again.
func conflict(err error) bool {
	const serializationFailure, deadlock = "40001", "40P01"
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (e.Code == serializationFailure || e.Code == deadlock)
}
