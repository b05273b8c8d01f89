package backup_test

import (
	"bytes"
	"encoding/base64"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/app"
	"nearby/internal/authz"
	"nearby/internal/backup"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
)

type object = apptest.Object

var berlin = geo.Wrap(52.52, 13.405)

// site is a server whose webhooks all stay in its outbox.
type site struct {
	*apptest.Server
	t              testing.TB
	admin, backend *apptest.Client
}

func start(t testing.TB, options ...apptest.Option) site {
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	s := apptest.Start(t, append(options, func(c *config.Config) {
		c.Webhooks.URL, c.Webhooks.Secrets = receiver.URL, []string{"whsec_" + base64.StdEncoding.EncodeToString([]byte(config.NewSecret()))}
	})...)
	s.Person("nobody").Do("GET /readyz", nil).OK() // backups are on offer by the first reply
	return site{s, t, s.Role(authz.Admin), s.Role(authz.Service)}
}

func (s site) backUp() string {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "nearby.backup")
	require.NoError(s.t, app.Backup(s.t.Context(), s.Config, file, s.Clock.Now()))
	return file
}

func (s site) restore(file string) backup.Report {
	s.t.Helper()
	s.Stop()
	report, err := app.Restore(s.t.Context(), s.Config, file, s.Clock.Now)
	require.NoError(s.t, err)
	assert.NoDirExists(s.t, filepath.Join(s.Config.DataDir, "restoring"))
	s.Restart()
	return report
}

func (s site) read() []byte {
	text, err := os.ReadFile(s.Config.StorePath())
	require.NoError(s.t, err)
	return text
}

func (s site) overwrite(text []byte) {
	s.Stop()
	require.NoError(s.t, os.WriteFile(s.Config.StorePath(), text, 0o600))
}

// holds reports whether any file in the data folder has the text.
func (s site) holds(text string) (found bool) {
	require.NoError(s.t, filepath.WalkDir(s.Config.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		found = found || bytes.Contains(content, []byte(text))
		return err
	}))
	return found
}

func (s site) courier(subject string) *apptest.Client {
	acting := s.Role(authz.Service)
	acting.Header.Set(api.HeaderSubject, subject)
	acting.Do("PUT /v1/me/courier", nil).OK()
	c := s.Person(subject).Consent("courier")
	c.Do("PUT /v1/me/courier/shift", nil).OK()
	return c
}

func (s site) share(customer string) string {
	offer := object{"courier": object{"subject": "courier"}, "customer": object{"subject": customer}}
	return "/v1/shares/" + apptest.Decode[api.Share](s.backend.Do("POST /v1/shares", offer)).ID
}

func (s site) webhooksWaiting() int {
	return apptest.Decode[struct{ Backlog int }](s.admin.Do("GET /v1/admin/webhooks", nil)).Backlog
}

func me(c *apptest.Client) api.Account { return apptest.Decode[api.Account](c.Do("GET /v1/me", nil)) }

func granted(c *apptest.Client) bool { return me(c).Consents["nearby"].Granted }

func blocks(c *apptest.Client) (ids []string) {
	for _, b := range apptest.Decode[api.BlockList](c.Do("GET /v1/me/blocks", nil)).Blocks {
		ids = append(ids, b.ID)
	}
	return ids
}

func shares(c *apptest.Client) int {
	return len(apptest.Decode[struct{ Shares []object }](c.Do("GET /v1/shares", nil)).Shares)
}
