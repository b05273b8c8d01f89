package couriers

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/ratelimit"
)

// TicketLifetime is how long a ticket opens streams: long enough for a browser
// to reconnect by itself after a tunnel or a restart.
const TicketLifetime = 10 * time.Minute

var (
	errBadTicket     = fault.New(fault.Unauthenticated, "ticket_invalid", "this ticket was not made for this share")
	errTicketExpired = fault.New(fault.Unauthenticated, "ticket_expired", "this ticket has expired; ask for another")
)

// Ticket stands in for a token in a URL, because a browser's EventSource cannot
// send a header. It opens the stream of one share, and does nothing else.
type Ticket struct {
	Text    string
	Expires time.Time
}

// Ticket returns a ticket for a live share. It outlasts neither the share nor the token.
func (s *Service) Ticket(ctx context.Context, caller authz.Caller, id ShareID) (Ticket, error) {
	sh, now, err := s.visitLive(ctx, &caller, id)
	if err != nil {
		return Ticket{}, err
	}
	expires := slices.MinFunc([]time.Time{now.Add(TicketLifetime), caller.Expires, sh.ExpiresAt}, time.Time.Compare)
	plain := binary.BigEndian.AppendUint64(nil, uint64(expires.UnixMilli()))
	plain = binary.BigEndian.AppendUint64(plain, uint64(caller.Expires.UnixMilli()))
	return Ticket{base64.RawURLEncoding.EncodeToString(s.tickets.Seal(nil, plain, id[:])), expires.UTC()}, nil
}

// FollowByTicket is Follow for whoever holds a ticket. The stream ends when the
// token that asked for the ticket would.
func (s *Service) FollowByTicket(ctx context.Context, ticket string, id ShareID) (*Stream, error) {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(ticket)
	if err != nil {
		return nil, errBadTicket
	}
	plain, err := s.tickets.Open(nil, sealed, id[:])
	if err != nil {
		return nil, errBadTicket
	}
	instant := func(i int) time.Time { return time.UnixMilli(int64(binary.BigEndian.Uint64(plain[8*i:]))) }
	if !s.Now().Before(instant(0)) {
		return nil, errTicketExpired
	}
	sh, err := s.load(ctx, id)
	if err != nil {
		return nil, err
	}
	if _, err := s.enter(ctx, sh.Customer.ID, ratelimit.Request); err != nil {
		return nil, err
	}
	return s.open(ctx, &sh, instant(1))
}
