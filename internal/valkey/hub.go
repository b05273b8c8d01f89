package valkey

import (
	"context"
	"encoding/hex"
	"sync"
	"time"

	driver "github.com/valkey-io/valkey-go"

	"nearby/internal/fanout"
	"nearby/internal/person"
	"nearby/internal/privacy"
)

// Hub is the fanout.Hub of a whole cluster. A node subscribes once to each topic
// that anyone follows there, on the one shard that carries it.
type Hub struct {
	client  *Client
	aliases *privacy.Hasher
	local   fanout.Memory

	mu     sync.Mutex
	relays map[person.ID]*relay
}

// relay carries one topic to this node's subscribers.
type relay struct {
	users int
	stop  context.CancelFunc
	// ready is closed once the topic was first subscribed to, and done once it no longer is.
	ready, done chan struct{}
}

var _ fanout.Hub = (*Hub)(nil)

// NewHub returns the hub.
func (c *Client) NewHub() *Hub {
	return &Hub{client: c, aliases: c.aliases("topic"), relays: map[person.ID]*relay{}}
}

func (h *Hub) channel(topic person.ID) string {
	name := aliasOf(h.aliases, topic)
	return h.client.key(hex.EncodeToString(name[:]), "")
}

// Publish implements fanout.Hub.
func (h *Hub) Publish(ctx context.Context, topic person.ID, sealed []byte) error {
	_, err := h.client.do(ctx, plain("SPUBLISH", h.channel(topic), string(sealed)))
	return err
}

// Subscribe implements fanout.Hub. A subscription outlasts a failover.
func (h *Hub) Subscribe(ctx context.Context, topic person.ID) (<-chan []byte, func(), error) {
	latest, leave, err := h.local.Subscribe(ctx, topic)
	if err != nil {
		return nil, nil, err
	}
	r := h.join(topic)
	cancel := sync.OnceFunc(func() {
		leave()
		h.mu.Lock()
		defer h.mu.Unlock()
		if r.users--; r.users == 0 {
			r.stop()
		}
	})
	ctx, release := context.WithTimeout(ctx, h.client.config.Timeout)
	defer release()
	select {
	case <-r.ready:
		return latest, cancel, nil
	case <-ctx.Done():
		cancel()
		return nil, nil, unavailable(ctx.Err())
	}
}

func (h *Hub) join(topic person.ID) *relay {
	h.mu.Lock()
	defer h.mu.Unlock()
	previous := h.relays[topic]
	if previous != nil && previous.users > 0 {
		previous.users++
		return previous
	}
	life, stop := context.WithCancel(context.Background())
	r := &relay{users: 1, stop: stop, ready: make(chan struct{}), done: make(chan struct{})}
	h.relays[topic] = r
	go func() {
		if previous != nil {
			<-previous.done // or its unsubscribing could end this subscription
		}
		h.carry(life, topic, sync.OnceFunc(func() { close(r.ready) }))
		close(r.done)
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.relays[topic] == r {
			delete(h.relays, topic)
		}
	}()
	return r
}

// carry stays subscribed to a topic until life ends.
func (h *Hub) carry(life context.Context, topic person.ID, subscribed func()) {
	const retryAfter = 250 * time.Millisecond
	conn, channel := h.client.conn, h.channel(topic)
	hooked := driver.WithOnSubscriptionHook(life, func(s driver.PubSubSubscription) {
		if s.Kind == "ssubscribe" {
			subscribed()
		}
	})
	for life.Err() == nil {
		// Whatever ends it, the answer is to subscribe again. Readiness shows an outage.
		_ = conn.Receive(hooked, conn.B().Ssubscribe().Channel(channel).Build(), func(m driver.PubSubMessage) {
			_ = h.local.Publish(life, topic, []byte(m.Message)) // it cannot fail
		})
		select {
		case <-life.Done():
		case <-time.After(retryAfter):
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), h.client.config.Timeout)
	defer cancel()
	conn.Do(ctx, conn.B().Sunsubscribe().Channel(channel).Build()) // a connection that failed has no subscriptions
}
