package fanout

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/person"
)

func TestEachSubscriberGetsTheLatestValueOfItsTopic(t *testing.T) {
	var hub Memory
	ctx, topic := t.Context(), person.ID{1}
	require.NoError(t, hub.Publish(ctx, topic, []byte("early")))
	first, cancelFirst, _ := hub.Subscribe(ctx, topic)
	second, cancelSecond, _ := hub.Subscribe(ctx, topic)
	require.NoError(t, hub.Publish(ctx, person.ID{2}, []byte("other")))
	assert.Empty(t, first)

	for _, value := range []string{"a", "b", "c"} {
		require.NoError(t, hub.Publish(ctx, topic, []byte(value)))
	}
	assert.Equal(t, "c", string(<-first))
	assert.Equal(t, "c", string(<-second))

	cancelFirst()
	cancelFirst()
	require.NoError(t, hub.Publish(ctx, topic, []byte("d")))
	assert.Empty(t, first)
	assert.Equal(t, "d", string(<-second))
	cancelSecond()
	assert.Zero(t, hub.topics.Len())
}

func TestPublishersNeverWaitForAReader(t *testing.T) {
	var hub Memory
	unread, cancel, _ := hub.Subscribe(t.Context(), person.ID{1})
	defer cancel()
	var publishers sync.WaitGroup
	for range 8 {
		publishers.Go(func() {
			for range 1000 {
				assert.NoError(t, hub.Publish(t.Context(), person.ID{1}, []byte("x")))
			}
		})
	}
	publishers.Wait()
	assert.Len(t, unread, 1)
}
