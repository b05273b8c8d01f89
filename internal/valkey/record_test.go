package valkey

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/privacy"
)

// A swap compares stamps alone, so a byte that all of them share would weaken it.
func TestEveryByteOfAStampVaries(t *testing.T) {
	keys, err := privacy.NewKeys(strings.Repeat("k", privacy.MinSecretLength))
	require.NoError(t, err)
	sealer := keys.Sealer("use")
	var seen [16]map[byte]bool
	for i := range seen {
		seen[i] = map[byte]bool{}
	}
	for range 1000 {
		for i, b := range []byte(stampOf(string(sealer.Seal(nil, []byte("the same"), nil)))) {
			seen[i][b] = true
		}
	}
	for i := range seen {
		assert.Greater(t, len(seen[i]), 200, "byte %d", i)
	}
}
