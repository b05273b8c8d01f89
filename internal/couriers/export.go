package couriers

import (
	"context"
	"encoding/json"
	"time"

	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// exportCourier is a people.Section. Staff do not learn the courier id, which
// would tie the person to what a customer sees.
func (s *Service) exportCourier(ctx context.Context, id person.ID, own bool) (json.RawMessage, error) {
	record, err := s.Roster.Get(ctx, id)
	if err != nil || record.Courier.Since.IsZero() {
		return nil, err
	}
	section := struct {
		ID person.ID `json:"id,omitzero"`
		roster.Enrolment
		Presence *people.Stay `json:"presence,omitempty"`
	}{Enrolment: record.Courier}
	if own {
		section.ID = s.Keys.CourierID(id)
	}
	if section.Presence, err = people.StayIn(ctx, s.Present, id, s.Now(), own); err != nil {
		return nil, err
	}
	return json.Marshal(section)
}

// exportedShare names the other side only as its customer already knew them.
type exportedShare struct {
	ID        ShareID   `json:"id,omitzero"`
	As        string    `json:"as"`
	Courier   person.ID `json:"courier_id,omitzero"`
	GrantedAt time.Time `json:"granted_at"`
	ExpiresAt time.Time `json:"expires_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	End       End       `json:"end,omitempty"`
}

// exportShares is a people.Section.
func (s *Service) exportShares(ctx context.Context, id person.ID, own bool) (json.RawMessage, error) {
	var list []share
	err := s.DB.View(ctx, func(r store.Reader) (err error) {
		list, err = sharesOf(r, id, time.Time{})
		return err
	})
	if err != nil || len(list) == 0 {
		return nil, err
	}
	section, now := make([]exportedShare, len(list)), s.Now()
	for i := range list {
		sh, out := &list[i], &section[i]
		*out = exportedShare{As: "customer", GrantedAt: sh.GrantedAt, ExpiresAt: sh.ExpiresAt, EndedAt: sh.EndedAt, End: s.over(sh, now)}
		if sh.Courier.ID == id {
			out.As = "courier"
		}
		if own {
			out.ID, out.Courier = sh.ID, s.Keys.CourierID(sh.Courier.ID)
		}
	}
	return json.Marshal(section)
}
