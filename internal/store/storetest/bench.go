package storetest

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/store"
)

// Bench measures the transactions that features make most.
func Bench(b *testing.B, db store.DB) {
	ctx := b.Context()
	Fill(b, db, "rows", 10_000, Numbered)
	NewMirror(b, db, "followed")
	put := func(w store.Writer) error {
		return w.Put("rows", binary.BigEndian.AppendUint64(nil, rand.Uint64()), []byte("value"))
	}
	get := func(r store.Reader) error {
		_, err := r.Get("rows", []byte("0005000"))
		return err
	}
	for _, c := range []struct {
		name    string
		callers int
		call    func() error
	}{
		{"get", 1, func() error { return db.View(ctx, get) }},
		{"sync", 1, func() error { return db.Sync(ctx) }},
		{"sync by 32", 32, func() error { return db.Sync(ctx) }},
		{"put", 1, func() error { return db.Update(ctx, put) }},
		{"put by 32", 32, func() error { return db.Update(ctx, put) }},
		{"hot key", 1, func() error { return db.Update(ctx, AppendToChain) }},
		{"hot key by 32", 32, func() error { return db.Update(ctx, AppendToChain) }},
		{"1000 puts", 1, func() error {
			return db.Update(ctx, func(w store.Writer) (err error) {
				for i := 0; i < 1000 && err == nil; i++ {
					err = put(w)
				}
				return err
			})
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			if c.callers == 1 {
				for b.Loop() {
					require.NoError(b, c.call())
				}
				return
			}
			b.SetParallelism(max(1, c.callers/runtime.GOMAXPROCS(0)))
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if err := c.call(); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}
