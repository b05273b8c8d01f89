package servers

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
)

// Valkey is one valkey-server or redis-server with persistence off, so a restart empties it.
type Valkey struct{ server }

// ValkeyProgram returns the program that NEARBY_TEST_VALKEY_SERVER names, or else
// valkey-server or redis-server.
func ValkeyProgram() (string, error) {
	if program := os.Getenv("NEARBY_TEST_VALKEY_SERVER"); program != "" {
		return exec.LookPath(program)
	}
	return Look("valkey-server", "redis-server")
}

// StartValkey starts a server. Args follow its own, as in "--requirepass", "x".
func StartValkey(ctx context.Context, args ...string) (*Valkey, error) {
	program, err := ValkeyProgram()
	if err != nil {
		return nil, err
	}
	return StartValkeyProgram(ctx, program, args...)
}

// StartValkeyProgram is StartValkey with a given program.
func StartValkeyProgram(ctx context.Context, program string, args ...string) (*Valkey, error) {
	dir, err := os.MkdirTemp("", "nearby-valkey-")
	if err != nil {
		return nil, err
	}
	v := &Valkey{server{dir: dir, ready: "Ready to accept connections", stop: syscall.SIGTERM, crash: syscall.SIGKILL}}
	v.command = func() *exec.Cmd {
		own := []string{"--bind", "127.0.0.1", "--port", strconv.Itoa(v.port), "--save", "", "--appendonly", "no"}
		return exec.Command(program, append(own, args...)...)
	}
	if err := v.launch(ctx); err != nil {
		return nil, err
	}
	return v, nil
}

// NewValkey starts a server that lasts as long as the test.
func NewValkey(tb testing.TB, args ...string) *Valkey {
	tb.Helper()
	v, err := StartValkey(tb.Context(), args...)
	Require(tb, err)
	tb.Cleanup(func() { Require(tb, v.Close()) })
	return v
}

// URL returns the server's address as a client takes it.
func (v *Valkey) URL() string { return "redis://" + v.Addr() }
