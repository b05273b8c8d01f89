package people

import (
	"context"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// Block makes the caller and another person invisible to each other. It answers
// the same whether or not the other exists.
func (s *Service) Block(ctx context.Context, caller authz.Caller, other person.ID) error {
	_, err := s.edit(ctx, &caller, ratelimit.Protect, func(w store.Writer, c *roster.Change) error {
		if other == caller.ID {
			return fault.Field("id", "is the caller's own")
		}
		Enrol(c, &caller)
		return c.SetBlock(w, other, true)
	})
	return err
}

// Unblock ends the caller's block of another. A block the other way still holds.
func (s *Service) Unblock(ctx context.Context, caller authz.Caller, other person.ID) error {
	_, err := s.edit(ctx, &caller, ratelimit.Request, func(w store.Writer, c *roster.Change) error {
		return c.SetBlock(w, other, false)
	})
	return err
}

// Blocks returns whom the caller has blocked.
func (s *Service) Blocks(ctx context.Context, caller authz.Caller) ([]roster.Block, error) {
	if err := s.Admit(ctx, &caller, ratelimit.Request); err != nil {
		return nil, err
	}
	return s.blocks(ctx, caller.ID)
}

func (s *Service) blocks(ctx context.Context, id person.ID) (blocks []roster.Block, err error) {
	err = s.DB.View(ctx, func(r store.Reader) error {
		blocks, err = roster.Blocks.List(r, store.Range{Prefix: id[:]})
		return err
	})
	return blocks, err
}
