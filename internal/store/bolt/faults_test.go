//go:build unix

package bolt

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/store"
	"nearby/internal/store/storetest"
)

var kills = flag.Int("kills", 15, "how often TestKillLosesNoAcknowledgedWrite kills its writer")

// writeUntilKilled compacts without pause, and prints each key once its write is acknowledged.
func writeUntilKilled(t *testing.T, path string) {
	db := mustOpen(t, path)
	for worker := range 4 {
		go func() {
			for i := 0; ; i++ {
				key := fmt.Sprint(os.Getpid(), "-", worker, "-", i)
				err := db.Update(t.Context(), func(w store.Writer) error {
					if err := w.Add("n", 1); err != nil {
						return err
					}
					return w.Put("rows", []byte(key), []byte("v"))
				})
				if err != nil {
					panic(err)
				}
				fmt.Println(key)
			}
		}()
	}
	for began := time.Now(); time.Since(began) < time.Minute; {
		require.NoError(t, db.Compact(t.Context()))
	}
}

func TestKillLosesNoAcknowledgedWrite(t *testing.T) {
	if path := os.Getenv("BOLT_TEST_WRITER"); path != "" {
		writeUntilKilled(t, path)
		return
	}
	path, random := newPath(t), rand.New(rand.NewPCG(3, 4))
	var acknowledged []string
	for range *kills {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env, child.Stderr = append(os.Environ(), "BOLT_TEST_WRITER="+path), os.Stderr
		out, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		var whileRunning error
		for lines, left := bufio.NewScanner(out), random.IntN(150); lines.Scan(); left-- {
			if acknowledged = append(acknowledged, lines.Text()); left == 0 {
				_, whileRunning = Open(path)
				require.NoError(t, child.Process.Kill())
			}
		}
		require.ErrorContains(t, child.Wait(), "killed")
		require.ErrorIs(t, whileRunning, ErrInUse)

		db := mustOpen(t, path)
		rows := storetest.Rows(t, db, "rows")
		for _, key := range acknowledged {
			if rows[key] == "" {
				t.Fatalf("the acknowledged write %q is lost", key)
			}
		}
		require.EqualValues(t, len(rows), storetest.Counters(t, db)["n"])
		require.NoError(t, db.Check(t.Context()))
		require.NoError(t, db.Close())
	}
}

// limitFiles makes writes beyond size fail, as they do on a full disk.
func limitFiles(t *testing.T, size uint64) (lift func()) {
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}))
	lift = func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }
	t.Cleanup(lift)
	return lift
}

func TestAFullDiskRefusesWritesAndLosesNothing(t *testing.T) {
	db := mustOpen(t, newPath(t))
	storetest.Fill(t, db, "rows", 3000, func(i int) (string, string) { return fmt.Sprint(i), strings.Repeat("x", 1000) })
	mirror, want := storetest.NewMirror(t, db, "rows"), storetest.Rows(t, db, "rows")
	backup := newPath(t)

	lift := limitFiles(t, 2<<20)
	storetest.RequireUnavailable(t, storetest.Put(t.Context(), db, "rows", "refused", strings.Repeat("x", 100_000)))
	storetest.RequireUnavailable(t, db.Compact(t.Context()))
	storetest.RequireUnavailable(t, db.Snapshot(t.Context(), backup))
	for _, path := range []string{draftPath(db.path), backup, draftPath(backup)} {
		require.NoFileExists(t, path)
	}
	require.Equal(t, want, storetest.Rows(t, db, "rows"))
	require.Equal(t, want, mirror.Rows())

	lift()
	require.NoError(t, storetest.Put(t.Context(), db, "rows", "accepted", "v"))
	require.NoError(t, db.Check(t.Context()))
	require.NoError(t, db.Compact(t.Context()))
	require.Len(t, storetest.Rows(t, db, "rows"), len(want)+1)
}

func TestAFileCutShortWhileOpenIsAnError(t *testing.T) {
	db := mustOpen(t, newPath(t))
	storetest.Fill(t, db, "rows", sampleRows, storetest.Numbered)
	require.NoError(t, os.Truncate(db.path, int64(2*os.Getpagesize())))
	require.ErrorIs(t, scanSample(t, db), ErrDamaged)
	require.ErrorIs(t, storetest.Put(t.Context(), db, "rows", "k", "v"), ErrDamaged)
	require.ErrorIs(t, db.Check(t.Context()), ErrDamaged)
	require.NoError(t, db.Close())
}

func TestALinkedStoreIsLockedAndCompactedWhereItLies(t *testing.T) {
	direct, link := withErasedRows(t), newPath(t)
	require.NoError(t, os.Symlink(direct.path, link))
	_, err := Open(link)
	require.ErrorIs(t, err, ErrInUse)
	require.NoError(t, direct.Close())
	require.NoError(t, mustOpen(t, link).Compact(t.Context()))
	require.False(t, holdsErased(t, direct.path))
}
