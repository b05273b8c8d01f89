// Package fanout carries the latest value of a topic to whoever follows it.
// It keeps no history, and its values are sealed bytes that it cannot read.
package fanout

import (
	"context"
	"slices"

	"nearby/internal/dense"
	"nearby/internal/person"
)

// Hub joins publishers to subscribers, on whichever node they are. Delivery is
// best effort, so a subscriber that must not miss a value also reads its source
// now and then.
type Hub interface {
	// Publish never waits for a subscriber. Sealed must not be changed afterwards.
	Publish(ctx context.Context, topic person.ID, sealed []byte) error
	// Subscribe delivers what is published after it returns, until cancel is
	// called. A value that has not been taken gives way to the next. The context
	// bounds only the call, and the channel is never closed.
	Subscribe(ctx context.Context, topic person.ID) (latest <-chan []byte, cancel func(), err error)
}

// Memory is the Hub of a single process, and the last hop of any other. The zero
// value is ready for use.
type Memory struct {
	topics dense.Map[person.ID, []chan []byte]
}

// Publish implements Hub.
func (m *Memory) Publish(_ context.Context, topic person.ID, sealed []byte) error {
	m.topics.Update(topic, func(subscribers *[]chan []byte, found bool) bool {
		for _, latest := range *subscribers {
			// Senders hold the topic's lock, so the room made here cannot be taken.
			select {
			case <-latest:
			default:
			}
			latest <- sealed
		}
		return found
	})
	return nil
}

// Subscribe implements Hub.
func (m *Memory) Subscribe(_ context.Context, topic person.ID) (<-chan []byte, func(), error) {
	latest := make(chan []byte, 1)
	m.topics.Update(topic, func(subscribers *[]chan []byte, _ bool) bool {
		*subscribers = append(*subscribers, latest)
		return true
	})
	return latest, func() {
		m.topics.Update(topic, func(subscribers *[]chan []byte, _ bool) bool {
			*subscribers = slices.DeleteFunc(*subscribers, func(c chan []byte) bool { return c == latest })
			return len(*subscribers) > 0
		})
	}, nil
}
