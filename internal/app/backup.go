package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"nearby/internal/authz"
	"nearby/internal/backup"
	"nearby/internal/config"
	"nearby/internal/httpapi"
	"nearby/internal/privacy"
	"nearby/internal/store"
)

var errClusterBackup = errors.New("a cluster keeps its data in PostgreSQL; back that up and restore it with PostgreSQL's own tools")

// Backup saves the embedded store to a file, whether or not its server is running.
func Backup(ctx context.Context, c config.Config, file string, now time.Time) error {
	if c.Clustered() {
		return errClusterBackup
	}
	if err := backup.Save(file, func(to io.Writer) error { return backup.Take(ctx, c.StorePath(), now, to) }); err != nil {
		return fmt.Errorf("no backup was saved to %s: %w", file, err)
	}
	return nil
}

// Restore replaces the embedded store of a stopped server with a backup.
func Restore(ctx context.Context, c config.Config, file string, now func() time.Time) (backup.Report, error) {
	if c.Clustered() {
		return backup.Report{}, errClusterBackup
	}
	// FillSecret would make a new secret for an empty folder.
	secretFile := filepath.Join(c.DataDir, config.SecretFile)
	if _, err := os.Stat(secretFile); c.Secret == "" && err != nil {
		return backup.Report{}, fmt.Errorf("a backup needs the secret that its store was made with; set NEARBY_SECRET, or put back %s", secretFile)
	}
	if err := c.FillSecret(); err != nil {
		return backup.Report{}, err
	}
	keys, err := privacy.NewKeys(c.Secret)
	if err != nil {
		return backup.Report{}, err
	}
	// No token is checked, so no identity provider need be up.
	c.Auth = authz.DefaultConfig()
	c.Auth.LocalSecret = config.NewSecret()
	return backup.Restore(ctx, file, backup.Target{
		StorePath: c.StorePath(), ProofSince: now().AddDate(0, 0, -c.Retention.ConsentProofDays),
		Claim: func(ctx context.Context, db store.DB) error { return claim(ctx, db, keys, c.Privacy) },
		Open: func(ctx context.Context, dataDir string) (backup.Node, error) {
			idle := c
			idle.DataDir = dataDir
			a, _, err := assemble(ctx, idle, slog.New(slog.DiscardHandler), now)
			if err != nil {
				return backup.Node{}, err
			}
			return backup.Node{Roster: a.Roster, Closer: a}, nil
		},
	})
}

// offerBackups returns the work of handing over backups until ctx ends. A node
// that cannot, as on a full disk, serves all the same.
func (a *App) offerBackups(ctx context.Context) func() error {
	c := httpapi.DefaultConfig()
	c.Listen, c.MaxConnections, c.ShutdownTimeout = "127.0.0.1:0", 16, a.Config.Server.ShutdownTimeout
	listener, err := httpapi.Listen(c)
	if err == nil {
		handler, withdraw, failure := backup.Offer(a.Config.DataDir, listener.URL(), a.DB, a.Now, a.Log)
		if failure == nil {
			return func() error {
				defer withdraw()
				return listener.Serve(ctx, handler)
			}
		}
		withdraw()
		err = errors.Join(failure, listener.Close())
	}
	a.Log.Error("nearby backup will not work until the server is stopped or restarted", "error", err)
	return func() error { return nil }
}
