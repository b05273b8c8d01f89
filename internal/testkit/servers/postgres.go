package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres is a PostgreSQL server whose superuser, nearby, needs no password.
type Postgres struct{ server }

// StartPostgres creates and starts a server. Each setting is "name=value".
func StartPostgres(ctx context.Context, settings ...string) (*Postgres, error) {
	bin, err := postgresFolder()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "nearby-postgres-")
	if err != nil {
		return nil, err
	}
	account, err := unprivileged(dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	initdb := exec.CommandContext(ctx, filepath.Join(bin, "initdb"),
		"--pgdata=data", "--username=nearby", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	initdb.Dir, initdb.SysProcAttr = dir, account
	if out, err := initdb.CombinedOutput(); err != nil {
		return nil, errors.Join(fmt.Errorf("initdb: %w\n%s", err, out), os.RemoveAll(dir))
	}

	p := &Postgres{server{dir: dir, ready: "ready to accept connections", stop: syscall.SIGINT, crash: syscall.SIGQUIT}}
	p.command = func() *exec.Cmd {
		args := []string{"-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(p.port), "-k", "", "-c", "max_connections=300"}
		for _, setting := range settings {
			args = append(args, "-c", setting)
		}
		cmd := exec.Command(filepath.Join(bin, "postgres"), args...)
		cmd.SysProcAttr = account
		return cmd
	}
	if err := p.launch(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// postgresFolder returns the folder of the server's programs, which Debian keeps off PATH.
func postgresFolder() (string, error) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	slices.Reverse(debian)
	initdb, err := Look(append([]string{"initdb"}, debian...)...)
	if err != nil {
		return "", fmt.Errorf("PostgreSQL: %w", err)
	}
	initdb, err = filepath.EvalSymlinks(initdb)
	return filepath.Dir(initdb), err
}

// URL returns the address of one of the server's databases.
func (p *Postgres) URL(database string) string {
	return "postgres://nearby@" + p.Addr() + "/" + database + "?sslmode=disable"
}

// NewDatabase creates an empty database, and returns its URL.
func (p *Postgres) NewDatabase(ctx context.Context) (string, error) {
	name := newDatabaseName()
	return p.URL(name), p.exec(ctx, "CREATE DATABASE "+name)
}

func newDatabaseName() string { return "test_" + strings.ToLower(rand.Text()) }

func (p *Postgres) exec(ctx context.Context, sql string) error {
	conn, err := pgx.Connect(ctx, p.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// NewPostgres starts a server of the test's own, for a test that stops it.
func NewPostgres(tb testing.TB, settings ...string) *Postgres {
	tb.Helper()
	p, err := StartPostgres(tb.Context(), settings...)
	Require(tb, err)
	tb.Cleanup(func() { Require(tb, p.Close()) })
	return p
}

// sharedPostgres lasts until the test binary exits.
var sharedPostgres = sync.OnceValues(func() (*Postgres, error) {
	return StartPostgres(context.Background(), "fsync=off")
})

// PostgresURL returns an empty database that lasts as long as the test, on a
// server that the test binary shares. That server does not sync to disk, so
// benchmarks of writes want NewPostgres.
func PostgresURL(tb testing.TB) string {
	tb.Helper()
	p, err := sharedPostgres()
	Require(tb, err)
	name := newDatabaseName()
	Require(tb, p.exec(tb.Context(), "CREATE DATABASE "+name))
	tb.Cleanup(func() { Require(tb, p.exec(context.Background(), "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")) })
	return p.URL(name)
}
