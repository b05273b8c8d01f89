package people

import (
	"context"

	"nearby/internal/authz"
	"nearby/internal/ratelimit"
)

// Admit checks, for another feature, that the caller is a person with some of an allowance left.
func (s *Service) Admit(ctx context.Context, caller *authz.Caller, kind ratelimit.Kind) error {
	return s.admit(ctx, caller, kind)
}
