//go:build unix

package faulttest

import (
	"bufio"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestShutdownFinishesWhatHasBegun(t *testing.T) {
	s := newSite(t).start()
	person, body := s.join("person"), `{"hidden":true}`
	conn := s.begin("PATCH /v1/me", person, fmt.Sprintf("Expect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(body)))
	defer conn.Close()
	replies := bufio.NewReader(conn)
	status := func() int {
		reply, err := http.ReadResponse(replies, nil)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		return reply.StatusCode
	}
	require.Equal(t, http.StatusContinue, status())

	require.NoError(t, s.server.Process.Signal(syscall.SIGTERM))
	require.Eventually(t, func() bool {
		late, err := net.Dial("tcp", conn.RemoteAddr().String())
		return err != nil || late.Close() != nil
	}, patience, poll, "the port closes")
	_, err := io.WriteString(conn, body)
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, status())
	require.NoError(t, s.server.Wait())
	assert.Contains(t, s.log.String(), `"msg":"stopped"`)
	assert.True(t, s.start().me(person).Hidden)
}

func TestOverloadShedsAllButProtection(t *testing.T) {
	s := newSite(t, "NEARBY_MAX_REQUESTS_PER_SECOND=1").start()
	person := token("person", 0)
	s.must(person, "PUT /v1/me/consents/nearby", agree)
	shed := func() {
		t.Helper()
		var last answer
		for range 20 {
			if last = s.send(person, "POST /v1/nearby", ""); last.status == http.StatusServiceUnavailable {
				break
			}
		}
		s.unavailable(last, "overloaded")
	}
	for call, body := range map[string]string{
		"PATCH /v1/me": `{"hidden":true}`, "PUT /v1/me/blocks/AAAAAAAAAAAAAAAB": "", "DELETE /v1/me/position": "",
		"DELETE /v1/me/consents/nearby": "", "DELETE /v1/me": "", "GET /healthz": "", "GET /readyz": "",
	} {
		shed()
		for range 20 {
			s.send("no-token", call, body)
		}
		s.must(person, call, body)
	}
}

func TestAProviderThatIsDown(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	var up atomic.Bool
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"k","x":%q}]}`, base64.RawURLEncoding.EncodeToString(public))
	}))
	defer provider.Close()
	settings := filepath.Join(t.TempDir(), "nearby.yaml")
	require.NoError(t, os.WriteFile(settings, fmt.Appendf(nil,
		"auth: {local: true, issuers: [{name: app, issuer: app, audiences: [nearby], algorithms: [EdDSA], jwks_url: %q}]}", provider.URL), 0o600))
	unsigned := jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.MapClaims{"iss": "app", "aud": "nearby", "sub": "person", "exp": time.Now().Add(time.Hour).Unix()})
	unsigned.Header["kid"] = "k"
	person, err := unsigned.SignedString(private)
	require.NoError(t, err)

	s := newSite(t, "NEARBY_CONFIG="+settings).start()
	s.unavailable(s.send(person, "GET /v1/me", ""), "identity_provider_unavailable")
	assert.Contains(t, s.must(admin, "GET /metrics", ""), "nearby_issuers_down 1")
	assert.Contains(t, s.log.String(), `"issuer":"app"`)

	up.Store(true)
	require.Eventually(t, func() bool { return s.send(person, "PUT /v1/me/consents/nearby", agree).ok() }, patience, 10*poll)
	provider.Close()
	s.must(person, "DELETE /v1/me/consents/nearby", "")
}

func TestEveryAlertHasItsMetricsAndItsAdvice(t *testing.T) {
	var rules struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	text, err := os.ReadFile("../../deploy/alerts.yaml")
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &rules))
	guide, err := os.ReadFile("../../docs/operations.md")
	require.NoError(t, err)
	s := newSite(t).start()
	s.join("person")
	scrape := s.must(admin, "GET /metrics", "")

	names := regexp.MustCompile(`\b(?:nearby|process|go)_\w+`)
	require.NotEmpty(t, rules.Groups[0].Rules)
	for _, rule := range rules.Groups[0].Rules {
		assert.True(t, strings.Contains(string(guide), "`"+rule.Alert+"`"), "the guide says nothing of %s", rule.Alert)
	}
	for _, name := range names.FindAllString(string(text)+string(guide), -1) {
		assert.True(t, strings.Contains(scrape, "# TYPE "+strings.TrimSuffix(strings.TrimSuffix(name, "_count"), "_bucket")+" "), "there is no metric %s", name)
	}
}
