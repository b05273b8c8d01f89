package backup

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"nearby/internal/store"
	"nearby/internal/store/bolt"
)

// The store's file admits one process, so a running server hands backups over on
// a loopback port of its own. No token of any role works there: only the key in
// this file, which is for whoever can read the store anyway. A port serves on
// every system and at any length of path, as a socket in the folder would not.
const (
	handoverFile = "backup-access"
	keyHeader    = "Nearby-Backup-Key"
)

// stall is how long either side waits for the other. A backup under way holds up a compaction.
const stall = 30 * time.Second

type handover struct {
	URL string `json:"url"`
	// Ask proves the command to the server. Answer proves the server to the
	// command, since another program may have the port of a server that was killed.
	Ask    string `json:"ask"`
	Answer string `json:"answer"`
}

// Offer returns the handler that gives backups at url, and tells Take of it
// through the data folder until withdraw is called.
func Offer(dataDir, url string, db store.DB, now func() time.Time, log *slog.Logger) (handler http.Handler, withdraw func(), err error) {
	h, path := handover{url, rand.Text(), rand.Text()}, filepath.Join(dataDir, handoverFile)
	withdraw = func() { _ = os.Remove(path) } // what is left names a closed port
	withdraw()
	text, _ := json.Marshal(h) // it has only text
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get(keyHeader)), []byte(h.Ask)) != 1 {
			http.NotFound(w, r)
			return
		}
		w.Header().Set(keyHeader, h.Answer)
		if err := Write(r.Context(), db, now(), steadyWriter{w}); err != nil {
			log.Error("a backup failed", "error", err)
			panic(http.ErrAbortHandler)
		}
		log.Info("a backup was taken")
	}), withdraw, os.WriteFile(path, text, 0o600)
}

// steadyWriter lets a reply take any time, as long as it keeps moving.
type steadyWriter struct{ to http.ResponseWriter }

func (w steadyWriter) Write(p []byte) (int, error) {
	if err := http.NewResponseController(w.to).SetWriteDeadline(time.Now().Add(stall)); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}

// Take writes a backup of the store at path, through its server if one is running.
func Take(ctx context.Context, path string, now time.Time, to io.Writer) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no store at %s; give the server's --data or --config", path)
	}
	db, err := bolt.Open(path)
	if errors.Is(err, bolt.ErrInUse) {
		if err := fetch(ctx, filepath.Dir(path), to); err != nil {
			return fmt.Errorf("another process is using the store, and gave no backup; see the server's log, and run this on its machine or in its container: %w", err)
		}
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(Write(ctx, db, now, to), db.Close())
}

func fetch(ctx context.Context, dataDir string, to io.Writer) error {
	text, err := os.ReadFile(filepath.Join(dataDir, handoverFile))
	if err != nil {
		return err
	}
	var h handover
	if err := json.Unmarshal(text, &h); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.URL, nil)
	if err != nil {
		return err
	}
	request.Header.Set(keyHeader, h.Ask)
	// A bare transport uses no proxy and follows no redirect.
	response, err := (&http.Transport{ResponseHeaderTimeout: stall, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.Header.Get(keyHeader) != h.Answer {
		return errors.New("the program that answered is not this folder's server")
	}
	_, err = io.Copy(to, response.Body)
	return err
}
