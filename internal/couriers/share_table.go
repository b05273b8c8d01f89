package couriers

import (
	"context"
	"errors"
	"time"

	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/store"
)

const (
	// shares is keyed by the share's id.
	shares = store.Table[share]("shares")
	// sides has a row for each side of a share, keyed by the person, the share's
	// expiry and its id, so that finding the live ones reads no old ones.
	sides = store.Table[side]("share_sides")
)

// share lets one customer see one courier. It holds no position. Whatever ends a
// share early marks this row in its own transaction, so the row alone decides.
type share struct {
	ID       ShareID `json:"id"`
	Courier  party   `json:"courier"`
	Customer party   `json:"customer"`
	// Pool is the courier's, which must be the customer's too.
	Pool person.Pool `json:"pool,omitempty"`
	// Notice is the oldest courier notice that counted at the grant.
	Notice uint32 `json:"notice"`
	// Order is a keyed hash of the backend's name for the order, if it gave one.
	Order     []byte    `json:"order,omitempty"`
	GrantedAt time.Time `json:"granted_at"`
	ExpiresAt time.Time `json:"expires_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	End       End       `json:"end,omitempty"`
}

type party struct {
	ID     person.ID `json:"id"`
	Issuer string    `json:"issuer"`
}

type side struct {
	Share     ShareID   `json:"share"`
	ExpiresAt time.Time `json:"expires_at"`
}

// over returns why the share no longer works, if it does not.
func (sh *share) over(required uint32, now time.Time) End {
	switch {
	case sh.End != "":
		return sh.End
	case !now.Before(sh.ExpiresAt):
		return Expired
	case sh.Notice < required:
		return Ended
	}
	return ""
}

// shows reports whether a position was measured after the grant.
func (sh *share) shows(p Position) bool { return p.TakenAt.After(sh.GrantedAt) }

func (sh *share) sideKeys() (keys [][]byte) {
	for _, id := range []person.ID{sh.Courier.ID, sh.Customer.ID} {
		keys = append(keys, append(store.AppendTime(id[:], sh.ExpiresAt), sh.ID[:]...))
	}
	return keys
}

func (sh *share) insert(w store.Writer) error {
	for _, key := range sh.sideKeys() {
		if err := sides.Put(w, key, side{sh.ID, sh.ExpiresAt}); err != nil {
			return err
		}
	}
	return shares.Put(w, sh.ID[:], *sh)
}

// finish ends a share that has not ended yet.
func (sh *share) finish(w store.Writer, end End, now time.Time) error {
	if sh.End != "" || !now.Before(sh.ExpiresAt) {
		return nil
	}
	sh.End, sh.EndedAt = end, now.UTC()
	return shares.Put(w, sh.ID[:], *sh)
}

// sharesOf returns the shares that a person is a side of, by expiry. Unless from
// is zero, it leaves out those that expired before then.
func sharesOf(r store.Reader, id person.ID, from time.Time) ([]share, error) {
	within := store.Range{Prefix: id[:]}
	if !from.IsZero() {
		within.After = store.AppendTime(id[:], from)
	}
	rows, err := sides.List(r, within)
	if len(rows) == 0 {
		return nil, err
	}
	keys := make([][]byte, len(rows))
	for i := range rows {
		keys[i] = rows[i].Share[:]
	}
	values, err := r.Get(shares.Name(), keys...)
	if err != nil {
		return nil, err
	}
	var list []share
	for _, value := range values {
		if value == nil {
			continue // pruned ahead of its sides
		}
		sh, err := shares.Decode(value)
		if err != nil {
			return nil, err
		}
		list = append(list, sh)
	}
	return list, nil
}

// endShares ends a person's shares in the transaction that suspends them or ends
// their shift, as withdrawal and un-enrolment do. Erasure deletes them.
func endShares(w store.Writer, c *roster.Change) error {
	suspended, offShift := c.After.Suspension.Stands(c.At), c.Before.Courier.OnShift && !c.After.Courier.OnShift
	from := c.At
	if c.Erased {
		from = time.Time{}
	} else if !suspended && !offShift {
		return nil
	}
	list, err := sharesOf(w, c.ID, from)
	for i := 0; i < len(list) && err == nil; i++ {
		switch sh := &list[i]; {
		case c.Erased:
			err = errors.Join(sides.DeleteAll(w, sh.sideKeys()), shares.Delete(w, sh.ID[:]))
		case suspended || sh.Courier.ID == c.ID:
			err = sh.finish(w, Ended, c.At)
		}
	}
	return err
}

// Prune deletes the shares whose retention is over.
func (s *Service) Prune(ctx context.Context) error {
	cutoff := s.Now().Add(-s.Config.ShareRetention)
	// Shares go first, so that erasure can find every share that is left.
	_, err := store.Prune(ctx, s.DB, shares, store.Range{}, func(_ []byte, sh share) bool { return sh.ExpiresAt.Before(cutoff) })
	if err == nil {
		_, err = store.Prune(ctx, s.DB, sides, store.Range{}, func(_ []byte, row side) bool { return row.ExpiresAt.Before(cutoff) })
	}
	return err
}
