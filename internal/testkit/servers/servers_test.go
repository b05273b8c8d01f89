package servers

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

func TestValkeyRestartsOnItsPort(t *testing.T) {
	v := NewValkey(t, "--requirepass", "x")
	addr, pid := v.Addr(), v.PID()
	require.NoError(t, v.Restart(t.Context()))
	require.NotEqual(t, pid, v.PID())

	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	defer conn.Close()
	fmt.Fprint(conn, "PING\r\n")
	reply, err := bufio.NewReader(conn).ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, reply, "NOAUTH")
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	_, err := ValkeyProgram()
	Require(t, err)
	_, err = StartValkey(t.Context(), "--no-such-setting", "1")
	require.ErrorContains(t, err, "no-such-setting")
}

func TestEachTestGetsAnEmptyDatabase(t *testing.T) {
	for range 2 {
		conn, err := pgx.Connect(t.Context(), PostgresURL(t))
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), "CREATE TABLE once ()")
		require.NoError(t, err)
		require.NoError(t, conn.Close(t.Context()))
	}
}

func TestAServerDiesWithTheTestProcess(t *testing.T) {
	if os.Getenv("SERVERS_TEST_CHILD") != "" {
		v := NewValkey(t)
		fmt.Println(v.Addr(), v.Dir())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	NewValkey(t) // Skips wherever the child would.
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "SERVERS_TEST_CHILD=1")
	_, err := child.StdinPipe()
	require.NoError(t, err)
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	var addr, dir string
	_, err = fmt.Fscanln(out, &addr, &dir)
	require.NoError(t, err)
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	defer conn.Close()

	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	require.NoError(t, conn.SetDeadline(time.Now().Add(10*time.Second)))
	_, err = conn.Read(make([]byte, 1))
	require.Error(t, err)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	require.Eventually(t, func() bool { _, err := os.Stat(dir); return os.IsNotExist(err) }, 10*time.Second, 20*time.Millisecond)
}

// outcome records how Require ends a test.
type outcome struct {
	testing.TB
	ended string
}

func (o *outcome) Skip(...any)  { o.ended = "skipped" }
func (o *outcome) Fatal(...any) { o.ended = "failed" }

func TestAMissingProgramSkipsExceptInCI(t *testing.T) {
	for ci, want := range map[string]string{"": "skipped", "true": "failed"} {
		t.Setenv("CI", ci)
		o := &outcome{TB: t}
		Find(o, "nearby-no-such-program")
		require.Equal(t, want, o.ended)
	}
}
