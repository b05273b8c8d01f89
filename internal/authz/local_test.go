package authz

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/privacy"
)

func TestIssuedTokenVerifies(t *testing.T) {
	cfg := DefaultConfig()
	cfg.LocalSecret = "0123456789abcdef0123456789abcdef"
	keys, _ := privacy.NewKeys(cfg.LocalSecret)
	v, err := New(t.Context(), cfg, keys, time.Now, slog.Default())
	require.NoError(t, err)
	token, err := Issue(cfg.LocalSecret, Grant{Subject: "a", Roles: Service, Lifetime: time.Hour}, time.Now())
	require.NoError(t, err)
	c, err := v.Verify(t.Context(), token, time.Now())
	require.NoError(t, err)
	p, err := v.ActFor(c, "b", "", "")
	require.NoError(t, err)
	require.NoError(t, p.RequirePerson())
}
