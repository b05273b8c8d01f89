package valkey

import (
	"fmt"
	"io"
	"net"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestWritesThatMustWaitGoTogetherAndInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		c, got := &gathering{Conn: ours}, make([]byte, 100)
		for _, part := range []string{"a", "b", "c", "d"} {
			_, err := fmt.Fprint(c, part)
			require.NoError(t, err)
			synctest.Wait()
		}
		for _, want := range []string{"a", "bcd"} {
			n, err := theirs.Read(got)
			require.NoError(t, err)
			require.Equal(t, want, string(got[:n]))
		}

		require.NoError(t, theirs.Close())
		_, err := fmt.Fprint(c, "lost")
		require.NoError(t, err)
		synctest.Wait()
		_, err = fmt.Fprint(c, "refused")
		require.ErrorIs(t, err, io.ErrClosedPipe)
		_, err = c.Read(got)
		require.ErrorIs(t, err, io.ErrClosedPipe, "the connection is closed at our end too")
	})
}
