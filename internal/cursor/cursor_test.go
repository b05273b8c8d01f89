package cursor

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/spatial"
)

var (
	now   = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	mark  = Mark{geo.Wrap(52.5, 13.4).Hash(), 2000, spatial.Position{Rank: 1e-9, ID: spatial.ID{1, 2, 3}}}
	scope = Scope{person.ID{7}, []byte(strings.Repeat("filters", 50))}
)

func codec(tb testing.TB, kind string) Codec {
	keys, err := privacy.NewKeys(strings.Repeat("k", 32))
	require.NoError(tb, err)
	return NewCodec(keys, kind)
}

func TestACursorWorksOnlyForItsCallerSearchAndLifetime(t *testing.T) {
	c := codec(t, "people")
	text := string(c.Append(nil, mark, scope, now))
	got, err := c.Read(text, scope, now.Add(Lifetime))
	require.NoError(t, err)
	assert.Equal(t, mark, got)

	for _, other := range []Scope{{person.ID{8}, scope.Search}, {scope.Caller, nil}} {
		_, err = c.Read(text, other, now)
		assert.ErrorIs(t, err, errInvalid)
	}
	_, err = codec(t, "places").Read(text, scope, now)
	assert.ErrorIs(t, err, errInvalid)
	for _, at := range []time.Time{now.Add(Lifetime + time.Second), now.Add(-time.Hour)} {
		_, err = c.Read(text, scope, at)
		assert.ErrorIs(t, err, errExpired)
	}
}

func FuzzOnlyIssuedCursorsOpen(f *testing.F) {
	c := codec(f, "people")
	issued := string(c.Append(nil, mark, scope, now))
	for _, seed := range []string{"", "A", issued, issued[1:], issued[:32], issued + "AAAA", strings.ToUpper(issued)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := c.Read(text, scope, now); err == nil {
			assert.Equal(t, mark, got)
		} else {
			assert.ErrorIs(t, err, errInvalid)
		}
	})
}
