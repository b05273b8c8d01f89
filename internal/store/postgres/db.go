// Package postgres is the store that the nodes of a cluster share. It needs
// PostgreSQL 13 or later, reached directly or through a pooler in session mode.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"nearby/internal/store"
)

// defaultConnections applies unless the URL sets pool_max_conns. A node opens one
// more, for the change log.
const defaultConnections = 16

// timing is how long things take, which tests shorten.
type timing struct {
	// call bounds each round trip, and each wait for a connection.
	call time.Duration
	// sync bounds a caller's wait in Sync.
	sync time.Duration
	// poll is how often an idle node reads the change log.
	poll time.Duration
	// tidy is how often counters are folded and the change log is pruned.
	tidy time.Duration
	// logAge is the least that a change stays in the log, and half the most.
	logAge time.Duration
	// grace is how long Compact lets other nodes read the log before it empties it.
	grace time.Duration
	// oldReaders is how long Compact waits for transactions that can still see deleted rows.
	oldReaders time.Duration
}

var defaultTiming = timing{
	call: 10 * time.Second, sync: 3 * time.Second, poll: 100 * time.Millisecond,
	tidy: 10 * time.Second, logAge: 5 * time.Minute, grace: time.Second, oldReaders: 30 * time.Second,
}

// DB is one node's store.DB in a PostgreSQL database.
type DB struct {
	timing timing
	pool   *pgxpool.Pool
	// writers holds a token for each running Update, so that those who wait for
	// each other never take every connection from the readers.
	writers chan struct{}
	feed    *feed

	stop       context.CancelFunc
	background sync.WaitGroup
}

var _ store.DB = (*DB)(nil)

// Open connects to the database at url, and creates or upgrades its tables.
func Open(ctx context.Context, url string) (*DB, error) {
	db, err := open(ctx, url, defaultTiming)
	if err != nil {
		return nil, fmt.Errorf("open the PostgreSQL store: %w", err)
	}
	return db, nil
}

func open(ctx context.Context, url string, t timing) (*DB, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = t.call / 2
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, t.call)
		defer cancel()
		return prepareSession(ctx, conn)
	}
	if err := migrate(ctx, config.ConnConfig); err != nil {
		return nil, err
	}

	life, stop := context.WithCancel(context.Background())
	db := &DB{timing: t, writers: make(chan struct{}, max(1, config.MaxConns/2)), stop: stop}
	if db.pool, err = pgxpool.NewWithConfig(life, config); err != nil {
		stop()
		return nil, err
	}
	if db.feed, err = newFeed(life, db, config.Copy()); err != nil {
		stop()
		db.pool.Close()
		return nil, err
	}
	if err := db.feed.check(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.background.Go(func() { db.feed.run(life) })
	db.background.Go(func() { db.keepTidy(life) })
	return db, nil
}

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	// The parser's error can quote the password. So can later errors, if a character
	// that was not escaped has pushed part of it into the host or the database's name.
	if err != nil || strings.Contains(config.ConnConfig.Host+config.ConnConfig.Database, "@") {
		return nil, errors.New("its URL is not valid: write postgres://user:password@host:port/database, " +
			"percent-encode any punctuation in the password, and check its options and the files that they name")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	// A standby would answer from stale state.
	config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	return config, nil
}

// Every query here has one right plan, through an index. Left to its statistics,
// the planner would scan a table while it is small, which makes all serializable
// transactions conflict, and keep that plan as it grows. The idle limit frees the
// locks of a node that froze in mid-transaction.
const sessionSQL = `
	SELECT set_config('enable_seqscan', 'off', false),
		set_config('enable_bitmapscan', 'off', false),
		set_config('jit', 'off', false),
		set_config('max_parallel_workers_per_gather', '0', false),
		set_config('plan_cache_mode', 'force_generic_plan', false),
		set_config('default_transaction_isolation', 'read committed', false),
		set_config('idle_in_transaction_session_timeout', '5s', false),
		set_config('synchronous_commit',
			CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false),
		(SELECT pg_postmaster_start_time() || ' ' || oid FROM pg_database WHERE datname = current_database())`

// serverKey holds, with each connection, which run of which database it reaches.
const serverKey = "server"

func prepareSession(ctx context.Context, conn *pgx.Conn) error {
	var server string
	err := conn.QueryRow(ctx, sessionSQL).Scan(nil, nil, nil, nil, nil, nil, nil, nil, &server)
	conn.PgConn().CustomData()[serverKey] = server
	return err
}

// Close stops following, and waits for running transactions.
func (db *DB) Close() error {
	db.stop()
	db.background.Wait()
	db.feed.pool.Close()
	db.pool.Close()
	return nil
}
