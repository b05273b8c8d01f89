//go:build unix

package faulttest

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"
)

func TestADamagedStoreIsRefusedAndLeftAlone(t *testing.T) {
	s := newSite(t).start()
	s.join("needle-subject")
	s.stop()
	good, err := os.ReadFile(s.store())
	require.NoError(t, err)

	for name, damaged := range map[string][]byte{
		"empty":         {},
		"cut short":     good[:3*os.Getpagesize()],
		"another file":  bytes.Repeat([]byte("not a store\n"), 5000),
		"zeroed start":  append(make([]byte, 512), good[512:]...),
		"a changed row": bytes.ReplaceAll(good, []byte("needle-subject"), []byte("needle-subjecu")),
	} {
		require.NoError(t, os.WriteFile(s.store(), damaged, 0o600))
		out := s.refuses("serve")
		assert.Contains(t, out, "damaged", name)
		assert.Contains(t, out, "nearby restore", name)
		assert.NotContains(t, out, "needle", name)
		left, err := os.ReadFile(s.store())
		require.NoError(t, err)
		assert.True(t, bytes.Equal(damaged, left), name)
	}
}

func TestANewerStoreIsRefusedAndLeftAlone(t *testing.T) {
	s := newSite(t).start()
	s.stop()
	file, err := bbolt.Open(s.store(), 0o600, nil)
	require.NoError(t, err)
	require.NoError(t, file.Update(func(tx *bbolt.Tx) error {
		seed := fnv.New32a()
		seed.Write([]byte("format"))
		sum := crc32.Update(seed.Sum32(), crc32.MakeTable(crc32.Castagnoli), []byte("version999"))
		return tx.Bucket([]byte("format")).Put([]byte("version"), binary.BigEndian.AppendUint32([]byte("999"), sum))
	}))
	require.NoError(t, file.Close())
	before, err := os.ReadFile(s.store())
	require.NoError(t, err)

	assert.Contains(t, s.refuses("serve"), "a newer version of Nearby wrote it: its format is 999")
	after, err := os.ReadFile(s.store())
	require.NoError(t, err)
	assert.True(t, bytes.Equal(before, after))
}

func TestASecondProcessIsRefused(t *testing.T) {
	s := newSite(t).start()
	first := s.join("first")
	assert.Contains(t, s.refuses("serve"), "another process is using it")
	s.must(admin, "POST /v1/admin/compact", "")
	assert.Contains(t, s.refuses("serve"), "another process is using it", "the lock outlasts the file that it was taken for")
	assert.Equal(t, 1, s.sees(s.join("second")))
	assert.True(t, s.me(first).Visible)
}

func TestAnotherSecretIsRefused(t *testing.T) {
	s := newSite(t).start()
	s.stop()
	s.env = []string{"NEARBY_SECRET=" + jwtSecret}
	assert.Contains(t, s.refuses("serve"), "made with another secret")
}
