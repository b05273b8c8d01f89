//go:build unix

package faulttest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/testkit/apptest"
)

const (
	patience  = time.Minute
	poll      = 5 * time.Millisecond
	unlimited = "NEARBY_CONFIG=../../configs/bench.yaml"
	agree     = `{"notice_version":"1"}`
	berlin    = `{"lat":52.52,"lon":13.405}`
)

var (
	buildFolder       string
	secret, jwtSecret = config.NewSecret(), config.NewSecret()
	client            = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: patience}
)

func TestMain(m *testing.M) {
	defer func() { _ = os.RemoveAll(buildFolder) }()
	m.Run()
}

var build = sync.OnceValue(func() (err error) {
	const source = "../../cmd/nearby"
	// Reading the folder tells the test cache that the results depend on it.
	if _, err := os.ReadDir(source); err != nil {
		return err
	}
	if buildFolder, err = os.MkdirTemp("", "nearby-faulttest-"); err != nil {
		return err
	}
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", buildFolder, source).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
})

// site is a data folder, and the server that runs on it, if one does.
type site struct {
	*testing.T
	data string
	env  []string
	// wrapper is a command that runs the binary, which is given as its last arguments.
	wrapper []string

	server *exec.Cmd
	url    string
	log    *apptest.Transcript
}

func newSite(t *testing.T, env ...string) *site {
	require.NoError(t, build())
	s := &site{T: t, data: t.TempDir(), env: env}
	t.Cleanup(s.kill)
	return s
}

func (s *site) store() string { return filepath.Join(s.data, config.StoreFile) }

func (s *site) command(ctx context.Context, args ...string) *exec.Cmd {
	args = append(append(append([]string{}, s.wrapper...), filepath.Join(buildFolder, "nearby")), args...)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append([]string{
		"NEARBY_SECRET=" + secret, "NEARBY_JWT_SECRET=" + jwtSecret, "NEARBY_DATA_DIR=" + s.data, "NEARBY_LISTEN=127.0.0.1:0",
	}, s.env...)
	return cmd
}

// run returns the output of a command that ends by itself.
func (s *site) run(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	out, err := s.command(ctx, args...).CombinedOutput()
	return string(out), err
}

// refuses checks that a command fails cleanly, and returns what it said.
func (s *site) refuses(args ...string) string {
	s.Helper()
	out, err := s.run(args...)
	require.EqualError(s, err, "exit status 1", out)
	return out
}

var servingAt = regexp.MustCompile(`"msg":"serving","url":"([^"]+)"`)

func (s *site) start() *site {
	s.Helper()
	s.server, s.log = s.command(context.Background(), "serve"), new(apptest.Transcript)
	s.server.Stderr = s.log
	require.NoError(s, s.server.Start())
	require.Eventually(s, func() bool { return servingAt.MatchString(s.log.String()) }, patience, poll, "%s", s.log)
	s.url = servingAt.FindStringSubmatch(s.log.String())[1]
	return s
}

func (s *site) kill() {
	if s.server != nil {
		_ = s.server.Process.Kill()
		_ = s.server.Wait()
		s.server = nil
		client.CloseIdleConnections()
	}
}

func (s *site) stop() {
	s.Helper()
	client.CloseIdleConnections()
	require.NoError(s, s.server.Process.Signal(syscall.SIGTERM))
	require.NoError(s, s.server.Wait(), "%s", s.log)
	s.server = nil
}

func token(subject string, roles authz.Roles) string {
	signed, err := authz.Issue(jwtSecret, authz.Grant{Subject: subject, Roles: roles, Lifetime: 24 * time.Hour}, time.Now())
	if err != nil {
		panic(err)
	}
	return signed
}

var admin = token("admin", authz.Admin)

// answer has a status of zero if no whole reply came.
type answer struct {
	status int
	body   string
}

func (a answer) ok() bool { return a.status/100 == 2 }

func (s *site) send(token, call, body string) answer {
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, string(text)}
}

func (s *site) must(token, call, body string) string {
	s.Helper()
	a := s.send(token, call, body)
	require.True(s, a.ok(), "%s: %d %s\n%.2000s", call, a.status, a.body, s.log)
	return a.body
}

func (s *site) unavailable(a answer, code string) {
	s.Helper()
	assert.Equal(s, http.StatusServiceUnavailable, a.status, a.body)
	assert.Contains(s, a.body, `"code":"`+code+`"`)
}

func fetch[T any](s *site, token, call string) (v T) {
	s.Helper()
	require.NoError(s, json.Unmarshal([]byte(s.must(token, call, "")), &v))
	return v
}

func (s *site) me(token string) api.Account { return fetch[api.Account](s, token, "GET /v1/me") }

// join returns the token of someone who has consented and is in Berlin.
func (s *site) join(subject string) string {
	s.Helper()
	t := token(subject, 0)
	s.must(t, "PUT /v1/me/consents/nearby", agree)
	s.must(t, "PUT /v1/me/position", berlin)
	return t
}

func (s *site) sees(token string) int {
	return len(fetch[api.NearbyPage](s, token, "POST /v1/nearby").People)
}

// begin sends the start of a request, and leaves the connection open.
func (s *site) begin(call, token, rest string) net.Conn {
	conn, err := net.DialTimeout("tcp", strings.TrimPrefix(s.url, "http://"), patience)
	require.NoError(s, err, "%.2000s", s.log)
	require.NoError(s, conn.SetDeadline(time.Now().Add(patience)))
	_, _ = io.WriteString(conn, call+" HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "+token+"\r\n"+rest) // the server may refuse early
	return conn
}
