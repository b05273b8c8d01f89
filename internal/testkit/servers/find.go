// Package servers runs real PostgreSQL and Valkey servers for tests and
// benchmarks, on free loopback ports and in temporary folders. The functions that
// take a testing.TB clean up after themselves; the others return errors.
package servers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// ErrNotInstalled means that a program was not found.
var ErrNotInstalled = errors.New("not installed")

// Look returns the path of the first of the named programs that is installed.
func Look(names ...string) (string, error) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w", strings.Join(names, " or "), ErrNotInstalled)
}

// Find is Look for a test, which it ends as Require does.
func Find(tb testing.TB, names ...string) string {
	tb.Helper()
	path, err := Look(names...)
	Require(tb, err)
	return path
}

// Require ends the test if err is set. A program that is not installed skips the
// test, except under CI=true, where every test must run.
func Require(tb testing.TB, err error) {
	tb.Helper()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("CI") != "true" {
		tb.Skip(err)
	} else if err != nil {
		tb.Fatal(err)
	}
}
