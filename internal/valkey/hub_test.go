package valkey

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/testkit/servers"
)

func receive(t *testing.T, latest <-chan []byte) string {
	select {
	case value := <-latest:
		return string(value)
	case <-time.After(10 * time.Second):
		require.FailNow(t, "nothing arrived")
		return ""
	}
}

func TestAValueReachesSubscribersOnEveryNodeAndNoOthers(t *testing.T) {
	ctx, d := t.Context(), onCluster(t)
	a, b := d.node().client.NewHub(), d.node().client.NewHub()
	other, cancelOther, err := b.Subscribe(ctx, idOf(99))
	require.NoError(t, err)
	for round := range 30 { // each topic is followed again just after it was dropped
		topic := idOf(round / 3)
		var channels []<-chan []byte
		var cancels []func()
		for _, hub := range []*Hub{a, b, b} {
			latest, cancel, err := hub.Subscribe(ctx, topic)
			require.NoError(t, err)
			channels, cancels = append(channels, latest), append(cancels, cancel)
		}
		require.NoError(t, a.Publish(ctx, topic, []byte{byte(round)}))
		for i, latest := range channels {
			assert.Equal(t, string(rune(round)), receive(t, latest))
			cancels[i]()
		}
	}
	assert.Empty(t, other)
	cancelOther()
	assert.Eventually(t, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return len(b.relays) == 0
	}, 10*time.Second, 5*time.Millisecond)
}

func TestASubscriptionOutlastsARestartOfTheServer(t *testing.T) {
	ctx, server := t.Context(), servers.NewValkey(t)
	hub := deploy(t, server.URL()).node().client.NewHub()
	latest, cancel, err := hub.Subscribe(ctx, idOf(1))
	require.NoError(t, err)
	defer cancel()
	require.NoError(t, server.Restart(ctx))
	assert.Eventually(t, func() bool { return hub.Publish(ctx, idOf(1), []byte("x")) == nil && len(latest) > 0 }, 10*time.Second, 20*time.Millisecond)
}
