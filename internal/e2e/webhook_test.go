package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/store/storetest"
	"nearby/internal/testkit/apptest"
	"nearby/internal/webhook"
)

var hookSecrets = []string{"whsec_" + strings.Repeat("old0", 8), "whsec_" + strings.Repeat("new1", 8)}

// hookEndpoint is the app's side. It checks each signature with the reference library.
type hookEndpoint struct {
	status atomic.Int64
	mu     sync.Mutex
	ids    []string
	events []string
}

// newHookEndpoint returns an endpoint, and the option that clears it and points a server at it.
func newHookEndpoint(t *testing.T) (*hookEndpoint, apptest.Option) {
	e := new(hookEndpoint)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/hook", r.URL.Path, "a redirect was followed")
		body, _ := io.ReadAll(r.Body)
		for _, secret := range hookSecrets {
			verifier, _ := standardwebhooks.NewWebhook(secret)
			assert.NoError(t, verifier.VerifyIgnoringTimestamp(body, r.Header))
		}
		var event struct {
			Type      string
			Timestamp time.Time
			Data      json.RawMessage
		}
		assert.NoError(t, json.Unmarshal(body, &event))
		assert.NotZero(t, event.Timestamp)
		e.mu.Lock()
		defer e.mu.Unlock()
		e.ids, e.events = append(e.ids, r.Header.Get("webhook-id")), append(e.events, event.Type+" "+string(event.Data))
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(e.status.Load()))
	}))
	t.Cleanup(server.Close)
	return e, func(c *config.Config) {
		e.take()
		e.status.Store(http.StatusNoContent)
		c.Webhooks.URL, c.Webhooks.Secrets = server.URL+"/hook?token=hush", hookSecrets
	}
}

func (e *hookEndpoint) take() (ids, events []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	ids, events, e.ids, e.events = e.ids, e.events, nil, nil
	return ids, events
}

func TestEachEventReachesTheAppOnce(t *testing.T) {
	app, option := newHookEndpoint(t)
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		officer, ann, bob := s.Role(authz.Privacy), s.Join("ann", berlin).Consent("shake"), s.Join("bob", berlin)
		raiseSignal(t, s, bob, abuse.Probing)
		sendReport(ann, bob.ID, "free text").OK()
		for range 2 {
			ann.Do("DELETE /v1/me/consents/shake", nil).OK()
			officer.Do("DELETE /v1/admin/people/"+bob.ID, nil).OK()
		}
		s.Person("nobody").Do("DELETE /v1/me", nil).OK()
		s.RunJobs()
		_, events := app.take()
		assert.ElementsMatch(t, []string{
			`signal.raised {"person":"` + bob.ID + `","kind":"probing","case":1}`,
			`report.filed {"person":"` + bob.ID + `","reason":"harassment","case":1}`,
			`consent.withdrawn {"person":"` + ann.ID + `","purpose":"shake","actor":"person"}`,
			`consent.withdrawn {"person":"` + bob.ID + `","purpose":"nearby","actor":"staff"}`,
			`person.erased {"person":"` + bob.ID + `","actor":"staff"}`,
		}, events)

		const many = 40
		for i := range many {
			s.Person(fmt.Sprint("p", i)).Consent("nearby").Do("DELETE /v1/me/consents/nearby", nil).OK()
		}
		var nodes sync.WaitGroup
		for i := range 4 {
			nodes.Go(func() { assert.NoError(t, s.Nodes[i%len(s.Nodes)].Safety.Outbox.Deliver(t.Context())) })
		}
		nodes.Wait()
		s.RunJobs()
		ids, _ := app.take()
		assert.Len(t, ids, many)
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(ids))), many)

		s.Clock.Advance(731 * wholeDay)
		s.RunJobs()
		s.RunJobs()
		_, events = app.take()
		assert.Contains(t, events, `person.erased {"person":"`+ann.ID+`","actor":"system"}`)
	}, option)
}

func TestAWebhookIsRetriedAcrossARestartUntilItsLifetimeEnds(t *testing.T) {
	app, option := newHookEndpoint(t)
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		admin := s.Role(authz.Admin)
		after := func(wait time.Duration) []string {
			s.Clock.Advance(wait)
			s.RunJobs()
			ids, _ := app.take()
			return ids
		}
		app.status.Store(http.StatusTemporaryRedirect)
		s.Join("ann", berlin).Do("DELETE /v1/me", nil).OK()
		first := after(0)
		require.Len(t, first, 1)
		assert.Empty(t, after(3*time.Second))
		health := adminGet[api.OutboxHealth](admin, "webhooks")
		assert.Equal(t, []any{1, "the endpoint answered 307"}, []any{health.Backlog, health.LastError})

		s.Restart()
		assert.Equal(t, first, after(2*time.Second))
		app.status.Store(http.StatusOK)
		assert.Empty(t, after(7*time.Second))
		assert.Equal(t, first, after(3*time.Second))
		assert.Empty(t, after(2*time.Hour))

		app.status.Store(http.StatusInternalServerError)
		s.Join("bob", berlin).Do("DELETE /v1/me", nil).OK()
		after(0)
		after(s.Config.Webhooks.Lifetime + time.Hour)
		assert.Empty(t, after(2*time.Hour))
		health = adminGet[api.OutboxHealth](admin, "webhooks")
		assert.Equal(t, [3]int{0, 1, 1}, [3]int{health.Backlog, health.Delivered, health.Dropped})
		assert.Contains(t, s.Log(), "the webhook endpoint is failing")
		assert.NotContains(t, s.Log(), "hush")
	}, option, func(c *config.Config) { c.Webhooks.Events = []webhook.Type{webhook.PersonErased} })
}

func TestNothingIsQueuedWithNoEndpoint(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		s.Join("ann", berlin).Do("DELETE /v1/me", nil).OK()
		assert.Empty(t, storetest.Rows(t, s.Nodes[0].DB, "outbox"))
		assert.Equal(t, api.OutboxHealth{}, adminGet[api.OutboxHealth](s.Role(authz.Admin), "webhooks"))
	})
}
