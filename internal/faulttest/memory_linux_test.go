package faulttest

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// capped starts a server that the kernel refuses more than 320 MiB of heap and
// stacks.
func capped(t *testing.T, env ...string) *site {
	s := newSite(t, append(env, "GOMAXPROCS=2")...)
	s.wrapper = []string{"/bin/sh", "-c", `ulimit -s 1024 && ulimit -d 327680 && exec "$@"`, "sh"}
	return s.start()
}

// scale returns how much of a flood to send: all of it only under NEARBY_FLOOD=full.
func scale(full int) int {
	if os.Getenv("NEARBY_FLOOD") == "full" {
		return full
	}
	return full / 10
}

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+ kB)`)

// stillProtects checks that someone who joined earlier can hide and withdraw.
func (s *site) stillProtects(person string) {
	s.Helper()
	client.CloseIdleConnections()
	s.must(person, "PATCH /v1/me", `{"hidden":true}`)
	s.must(person, "DELETE /v1/me/consents/nearby", "")
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.server.Process.Pid))
	require.NoError(s, err)
	s.Logf("peak resident memory: %s", peakResident.FindSubmatch(status)[1])
}

func flood(count int, send func(i int)) {
	var next atomic.Int64
	var senders sync.WaitGroup
	for range 16 {
		senders.Go(func() {
			for i := next.Add(1); i <= int64(count); i = next.Add(1) {
				send(int(i))
			}
		})
	}
	senders.Wait()
}

func TestFloodOfBadTokens(t *testing.T) {
	s := capped(t)
	person, padding := s.join("person"), strings.Repeat("A", 15_000)
	head, _, _ := strings.Cut(person, ".")
	flood(scale(30_000), func(i int) {
		assert.Equal(t, http.StatusUnauthorized, s.send(fmt.Sprint(head, ".", padding, i, ".AAAA"), "DELETE /v1/me", "").status)
	})
	s.stillProtects(person)
}

func TestFloodOfOneUseTokens(t *testing.T) {
	s := capped(t)
	person, padding := s.join("person"), strings.Repeat("x", 240)
	flood(scale(300_000), func(i int) {
		assert.Equal(t, http.StatusForbidden, s.send(token(fmt.Sprint(padding, i), 0), "POST /v1/me/heartbeat", "").status)
	})
	s.stillProtects(person)
}

func TestFloodOfLargeAndNestedBodies(t *testing.T) {
	s := capped(t, unlimited)
	person := s.join("person")
	for _, depth := range []int{9_000, 30_000} {
		nested := `{"card":{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}}"
		flood(scale(5_000), func(int) {
			assert.Contains(t, []int{http.StatusBadRequest, http.StatusUnprocessableEntity}, s.send(person, "PATCH /v1/me", nested).status)
		})
	}
	megabyte := strings.Repeat(" ", 1<<20)
	flood(scale(160), func(int) {
		conn := s.begin("PUT /v1/me/position", person, "Transfer-Encoding: chunked\r\n\r\n")
		defer conn.Close()
		var err error
		for sent := 0; err == nil && sent < 1024; sent++ {
			_, err = fmt.Fprintf(conn, "%x\r\n%s\r\n", len(megabyte), megabyte)
		}
		assert.Error(t, err, "a body without end is cut off")
	})
	s.stillProtects(person)
}

func TestFloodOfSlowClients(t *testing.T) {
	var lines strings.Builder
	for i := 0; lines.Len() < 19_000; i++ {
		fmt.Fprintf(&lines, "%x:\r\n", i)
	}
	for name, rest := range map[string]string{
		"one header":    "X-Padding: " + strings.Repeat("x", 15_000),
		"many headers":  lines.String(),
		"fewer headers": lines.String()[:3_000],
		"a body":        "Content-Length: 65000\r\n\r\n" + strings.Repeat(" ", 64_000),
	} {
		t.Run(name, func(t *testing.T) {
			s := capped(t, "NEARBY_READ_TIMEOUT=1m")
			person := s.join("person")
			flood(scale(5_000), func(int) {
				conn := s.begin("PUT /v1/me/position", person, rest)
				t.Cleanup(func() { _ = conn.Close() })
			})
			s.stillProtects(person)
		})
	}
}
