package httpapi

import (
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAReadEndsAtItsLatestDeadline(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		// before is set before the read, and during after it has waited for a second.
		before, during, ends time.Duration
	}{
		"put off":            {2 * s, 9 * s, 9 * s},
		"brought forward":    {9 * s, 2 * s, 2 * s},
		"left as it was":     {5 * s, 5 * s, 5 * s},
		"set in the past":    {9 * s, -time.Hour, s},
		"passed a while ago": {9 * s, s / 2, s},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ours, theirs := net.Pipe()
				start := time.Now()
				d := newDeadline(start, ours.SetReadDeadline)
				require.NoError(t, d.set(start.Add(c.before)))
				time.AfterFunc(s, func() { _ = d.set(start.Add(c.during)) })
				_, err := d.within(ours.Read, make([]byte, 1))
				require.ErrorIs(t, err, os.ErrDeadlineExceeded)
				require.Equal(t, c.ends, time.Since(start))

				require.NoError(t, d.set(time.Time{}))
				time.AfterFunc(time.Hour, func() { _, _ = theirs.Write([]byte("x")) })
				n, err := d.within(ours.Read, make([]byte, 1))
				require.NoError(t, err, "the deadline was lifted")
				require.Equal(t, 1, n)
			})
		})
	}
}

func TestAWriteThatIsGivenMoreTimeSendsEachByteOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		d, received := newDeadline(time.Now(), ours.SetWriteDeadline), make(chan string)
		require.NoError(t, d.set(time.Now().Add(time.Second)))
		go func() {
			text := make([]byte, 6)
			_, _ = io.ReadFull(theirs, text[:2])
			_ = d.set(time.Now().Add(time.Minute))
			time.Sleep(2 * time.Second)
			_, _ = io.ReadFull(theirs, text[2:])
			received <- string(text)
		}()
		n, err := d.within(ours.Write, []byte("abcdef"))
		require.NoError(t, err)
		require.Equal(t, 6, n)
		require.Equal(t, "abcdef", <-received)
	})
}
