package httpapi_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/config"
	"nearby/internal/testkit/apptest"
	"nearby/internal/testkit/browser"
)

func TestCORS(t *testing.T) {
	const listed, allow = "https://app.example.com", "Access-Control-Allow-Origin"
	from := func(s *apptest.Server, origin, call string) http.Header {
		c := s.Anonymous()
		c.Header.Set("Origin", origin)
		c.Header.Set("Access-Control-Request-Method", http.MethodPut)
		return c.Do(call, nil).Header
	}
	assert.Empty(t, from(apptest.Start(t), listed, "OPTIONS /v1/me/position").Get(allow), "no origin is allowed by default")

	s := apptest.Start(t, func(c *config.Config) { c.Server.CORSOrigins = []string{listed} })
	preflight := from(s, listed, "OPTIONS /v1/me/position")
	assert.Equal(t, listed, preflight.Get(allow))
	assert.Contains(t, preflight.Get("Access-Control-Allow-Methods"), http.MethodPut)
	assert.NotContains(t, preflight.Get("Access-Control-Allow-Headers"), "Nearby-Subject")
	assert.Empty(t, preflight.Get("Access-Control-Allow-Credentials"))
	refusal := from(s, listed, "GET /v1/me")
	assert.Equal(t, listed, refusal.Get(allow), "a page can read why it was refused")
	assert.Equal(t, "Retry-After", refusal.Get("Access-Control-Expose-Headers"))

	for _, other := range []string{"null", "http://app.example.com", listed + ".example.com", listed + ":444"} {
		assert.Empty(t, from(s, other, "OPTIONS /v1/me/position").Get(allow), other)
	}
	assert.Empty(t, from(s, listed, "GET /console/").Get(allow))
}

func TestTheDocsNeedNoNetwork(t *testing.T) {
	s, tab := apptest.Start(t), browser.Start(t)
	require.NoError(t, chromedp.Do(tab, chromedp.Navigate(s.URL())))
	_, err := chromedp.Run(tab, chromedp.Poll[bool](`document.body.innerText.includes("/heartbeat")`, chromedp.WithPollingInterval(50*time.Millisecond)))
	require.NoError(t, err)
	fetched, err := chromedp.Run(tab, chromedp.Evaluate[[]string](`performance.getEntriesByType("resource").map(r => r.name)`))
	require.NoError(t, err)
	assert.Contains(t, fetched, s.URL()+"/openapi.yaml")
	for _, url := range fetched {
		assert.True(t, strings.HasPrefix(url, s.URL()), url)
	}
}

func TestAClockThatSteps(t *testing.T) {
	s := apptest.Start(t, apptest.DefaultLimits)
	witness, leaver, pauser := s.Join("witness", berlin), s.Join("leaver", berlin), s.Join("pauser", berlin)
	s.Clock.Advance(2 * time.Hour)
	leaver.Consent("shake")
	pauser.Do("PATCH /v1/me", apptest.Object{"paused_until": s.Clock.Now().Add(time.Hour)}).OK()
	s.RunJobs()

	s.Clock.Advance(-2 * time.Hour)
	for _, c := range []*apptest.Client{witness, leaver, pauser} {
		c.Move(berlin)
	}
	assert.Equal(t, []string{leaver.ID}, witness.Sees(nil))
	leaver.Do("DELETE /v1/me/consents/nearby", nil).OK()
	s.RunJobs()
	assert.Empty(t, witness.Sees(nil))
	history := apptest.Decode[struct {
		Entries []struct{ Action string } `json:"consent_history"`
	}](leaver.Do("GET /v1/me/export", nil)).Entries
	require.Len(t, history, 3)
	assert.Equal(t, "withdrawn", history[2].Action, "the ledger keeps the true order")
}
