package backup_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/app"
	"nearby/internal/backup"
	"nearby/internal/testkit/apptest"
)

func unzip(t *testing.T, packed []byte) []byte {
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	stream.Multistream(false)
	plain, err := io.ReadAll(stream)
	require.NoError(t, err)
	return plain
}

func TestABackupHoldsNoErasedBytesAndNoSecret(t *testing.T) {
	s := start(t)
	s.Join("kept-subject", berlin)
	s.Join("erased-needle", berlin).Do("DELETE /v1/me", nil).OK()
	running := s.backUp()
	s.Stop()
	for _, file := range []string{running, s.backUp()} {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		_, packed, _ := bytes.Cut(text, []byte("\n"))
		rows := string(unzip(t, packed))
		assert.Contains(t, rows, "kept-subject")
		for _, absent := range []string{"needle", s.Config.Secret, s.Config.Auth.LocalSecret} {
			assert.NotContains(t, rows, absent)
		}
		info, err := os.Stat(file)
		require.NoError(t, err)
		assert.True(t, info.Mode() == 0o600 || runtime.GOOS == "windows", info.Mode())
	}
}

func TestAFailedBackupLeavesTheLastOne(t *testing.T) {
	s := start(t)
	file := s.backUp()
	good, err := os.ReadFile(file)
	require.NoError(t, err)
	for _, failure := range []error{nil, errors.New("the server went away")} {
		require.Error(t, backup.Save(file, func(to io.Writer) error {
			_, err := to.Write(good[:len(good)-1])
			return errors.Join(err, failure)
		}))
	}
	left, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, good, left)
	entries, err := os.ReadDir(filepath.Dir(file))
	require.NoError(t, err)
	assert.Len(t, entries, 1)

	require.NoError(t, app.Backup(t.Context(), s.Config, file, s.Clock.Now()), "a backup replaces a backup")
	assert.ErrorContains(t, app.Backup(t.Context(), s.Config, s.Config.StorePath(), s.Clock.Now()), "not a backup is already there")
}

func TestOnlyTheFoldersOwnerGetsABackup(t *testing.T) {
	s := start(t)
	s.admin.Do("GET /healthz", nil).OK()
	path := filepath.Join(s.Config.DataDir, "backup-access")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var access struct{ URL string }
	require.NoError(t, json.Unmarshal(text, &access))
	assert.Regexp(t, `^http://127\.0\.0\.1:`, access.URL)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.True(t, info.Mode() == 0o600 || runtime.GOOS == "windows", info.Mode())

	for _, header := range []http.Header{{}, {"Authorization": {"Bearer " + s.admin.Token}}, {"Nearby-Backup-Key": {s.admin.Token}}} {
		request, err := http.NewRequest(http.MethodGet, access.URL, nil)
		require.NoError(t, err)
		request.Header = header
		reply, err := apptest.HTTP.Do(request)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		assert.Equal(t, http.StatusNotFound, reply.StatusCode)
	}

	good := s.backUp()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, good) }))
	defer other.Close()
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(text, []byte(access.URL), []byte(other.URL)), 0o600))
	assert.ErrorContains(t, app.Backup(t.Context(), s.Config, good, s.Clock.Now()), "not this folder's server")
	s.Stop()
	assert.NoFileExists(t, path)
}
