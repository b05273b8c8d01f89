package webhook

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/store"
	"nearby/internal/store/bolt"
)

var secret = "whsec_" + strings.Repeat("abcd", 8)

func TestAMessageOutlivesTheNodeThatHeldIt(t *testing.T) {
	ids := make(chan string, 10)
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		ids <- r.Header.Get("webhook-id")
	}))
	defer endpoint.Close()
	db, err := bolt.Open(filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	defer db.Close()
	now, c := time.Now(), DefaultConfig()
	c.URL, c.Secrets = endpoint.URL, []string{secret}
	o, err := New(c, db, func() time.Time { return now }, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.NoError(t, db.Update(t.Context(), func(w store.Writer) error { return o.Add(w, Event{Type: PersonErased, At: now}) }))

	stalled, err := o.lease(t.Context())
	require.NoError(t, err)
	require.Len(t, stalled, 1)
	now = now.Add(c.Timeout)
	require.NoError(t, o.Deliver(t.Context()))
	assert.Empty(t, ids, "the lease still holds")

	now = now.Add(leaseMargin)
	require.NoError(t, o.Deliver(t.Context()))
	require.Len(t, ids, 1)
	assert.Equal(t, stalled[0].ID, <-ids)

	// The first node wakes, and must not put the message back.
	stalled[0].err = io.EOF
	require.NoError(t, db.Update(t.Context(), func(w store.Writer) error { return o.settle(w, stalled) }))
	now = now.Add(longestWait)
	require.NoError(t, o.Deliver(t.Context()))
	assert.Empty(t, ids)
	require.NoError(t, db.View(t.Context(), func(r store.Reader) error {
		health, err := o.Health(r)
		assert.Equal(t, [2]int64{0, 1}, [2]int64{health.Backlog, health.Delivered})
		return err
	}))
}

func TestBackoffGrowsToAnHour(t *testing.T) {
	for attempts, most := range map[int]time.Duration{1: 5 * time.Second, 4: 40 * time.Second, 11: time.Hour, 500: time.Hour} {
		assert.InDelta(t, most*7/8, backoff(attempts), float64(most/8), attempts)
	}
}

func TestEveryWrongSettingIsNamedAndNoSecretQuoted(t *testing.T) {
	require.NoError(t, DefaultConfig().Validate())
	err := Config{URL: "example.com/hook?token=hush", Secrets: []string{secret, "hush"}, Events: []Type{"person.moved"}}.Validate()
	for _, name := range []string{"webhooks.url must", "NEARBY_WEBHOOKS_SECRET", "webhooks.events", "webhooks.timeout", "webhooks.lifetime"} {
		assert.ErrorContains(t, err, name)
	}
	assert.NotContains(t, err.Error(), "hush")
}
