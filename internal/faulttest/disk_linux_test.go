package faulttest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"nearby/api"
)

func TestAFullFileSystem(t *testing.T) {
	s := newSite(t, unlimited)
	if err := unix.Mount("tmpfs", s.data, "tmpfs", 0, "size=3m,mode=0700"); err != nil {
		t.Skip("a tmpfs cannot be mounted here:", err)
	}
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(s.data, unix.MNT_DETACH)) })
	s.start()
	witness, ballast := s.join("witness"), filepath.Join(s.data, "ballast")
	require.ErrorIs(t, os.WriteFile(ballast, make([]byte, 4<<20), 0o600), unix.ENOSPC)

	// The store has free pages of its own to use up first.
	var saved []string
	card := fmt.Sprintf(`{"card":{"text":%q}}`, strings.Repeat("x", 900))
	for i := 0; ; i++ {
		require.Less(t, i, 5000, "the disk never filled")
		person := token(fmt.Sprint("person-", i), 0)
		if a := s.send(person, "PATCH /v1/me", card); !a.ok() {
			s.unavailable(a, "not_saved")
			break
		}
		saved = append(saved, person)
	}
	s.unavailable(s.send(admin, "POST /v1/admin/compact", ""), "not_saved")
	assert.Contains(t, s.log.String(), "no space left on device")
	assert.Zero(t, s.sees(witness), "searches go on")
	out, err := s.run("backup", filepath.Join(t.TempDir(), "elsewhere"))
	require.NoError(t, err, out)
	assert.Contains(t, s.refuses("backup", filepath.Join(s.data, "here")), "no space left on device")
	assert.NoFileExists(t, filepath.Join(s.data, "here"))

	s.kill()
	s.start()
	for _, person := range saved {
		require.NotEmpty(t, s.me(person).Card, "the server starts on a full disk, with nothing lost")
	}
	require.NoError(t, os.Remove(ballast))
	s.join("later")
	s.must(admin, "POST /v1/admin/compact", "")
}

func TestProtectionThatCannotBeSavedSaysSo(t *testing.T) {
	s := newSite(t).start()
	witness := s.join("witness")
	steps := []struct{ call, body, token string }{
		{call: "DELETE /v1/me/consents/nearby"}, {call: "PUT /v1/me/blocks/" + s.me(witness).ID},
		{call: "PATCH /v1/me", body: `{"hidden":true}`}, {call: "DELETE /v1/me"},
	}
	for i := range steps {
		steps[i].token = s.join(fmt.Sprint("person-", i))
	}
	require.Equal(t, len(steps), s.sees(witness))

	// The kernel refuses every write past this offset, which is all but the file's first page.
	var before unix.Rlimit
	require.NoError(t, unix.Prlimit(s.server.Process.Pid, unix.RLIMIT_FSIZE, nil, &before))
	require.NoError(t, unix.Prlimit(s.server.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 4096, Max: before.Max}, nil))
	for _, step := range steps {
		s.unavailable(s.send(step.token, step.call, step.body), "not_saved")
	}
	assert.Zero(t, s.sees(witness), "they leave the index all the same")
	assert.True(t, s.me(steps[0].token).Consents["nearby"].Granted, "and are not told that it was saved")

	require.NoError(t, unix.Prlimit(s.server.Process.Pid, unix.RLIMIT_FSIZE, &before, nil))
	for _, step := range steps {
		s.must(step.token, step.call, step.body)
	}
	s.kill()
	s.start()
	assert.False(t, s.me(steps[0].token).Consents["nearby"].Granted)
	assert.Len(t, fetch[api.BlockList](s, steps[1].token, "GET /v1/me/blocks").Blocks, 1)
	assert.True(t, s.me(steps[2].token).Hidden)
	assert.False(t, s.me(steps[3].token).Consents["nearby"].Granted)
}
