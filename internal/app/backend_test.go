package app

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/config"
	"nearby/internal/httpapi"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
)

func TestDamageInALargeStoreStopsTheServer(t *testing.T) {
	c := config.Default()
	c.DataDir, c.Server.Listen = t.TempDir(), "127.0.0.1:0"
	open := func() *App {
		node, err := Open(t.Context(), c, slog.New(slog.DiscardHandler), time.Now)
		require.NoError(t, err)
		return node
	}
	node := open()
	require.NoError(t, node.DB.Update(t.Context(), func(w store.Writer) error {
		// A table's first row is verified when the store opens.
		return errors.Join(w.Put("rows", []byte("a"), []byte("hay")), w.Put("rows", []byte("b"), []byte("needle")))
	}))
	require.NoError(t, node.Close())
	file, err := os.ReadFile(c.StorePath())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(c.StorePath(), bytes.ReplaceAll(file, []byte("needle"), []byte("noodle")), 0o600))

	defer func(size int64) { checkedFirst = size }(checkedFirst)
	checkedFirst = 0
	node = open()
	defer node.Close()
	listener, err := httpapi.Listen(c.Server)
	require.NoError(t, err)
	require.ErrorIs(t, node.Serve(t.Context(), listener), bolt.ErrDamaged)
}
