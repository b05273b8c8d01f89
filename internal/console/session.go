package console

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/privacy"
	"nearby/internal/store"
)

// maxSessions is how many browsers one member of staff can be signed in on.
const maxSessions = 16

// sessionTable is keyed by the holder's id, then by a keyed hash of their cookie,
// so that a copy of the store signs nobody in.
const sessionTable = store.Table[session]("console_sessions")

// session keeps the token itself, to be verified on each request. That is what
// ends a session when the token expires, its key goes or its role is unmapped.
type session struct {
	SealedToken []byte    `json:"sealed_token"`
	Ends        time.Time `json:"ends"`
}

var errNoSession = fault.New(fault.Unauthenticated, "no_session", "sign in to go on")

// sessions are in the store, so that every node knows of each sign-in and sign-out.
type sessions struct {
	db     store.DB
	hasher *privacy.Hasher
	sealer *privacy.Sealer
}

func (s *sessions) key(cookie string) (key []byte, ok bool) {
	holder, _, ok := strings.Cut(cookie, ".")
	sum := s.hasher.Sum([]byte(cookie))
	return append([]byte(holder), sum[:]...), ok && len(cookie) < 100
}

// begin returns the cookie of a new session. It ends the holder's oldest ones
// if they have too many.
func (s *sessions) begin(ctx context.Context, holder authz.Caller, token string, ends time.Time) (string, error) {
	cookie := holder.ID.String() + "." + rand.Text()
	key, _ := s.key(cookie)
	row := session{SealedToken: s.sealer.Seal(nil, []byte(token), []byte(cookie)), Ends: ends.UTC()}
	return cookie, s.db.Update(ctx, func(w store.Writer) error {
		var keys [][]byte
		ending := map[string]time.Time{}
		err := sessionTable.Scan(w, store.Range{Prefix: holder.ID.Append(nil)}, func(key []byte, other session) error {
			keys, ending[string(key)] = append(keys, slices.Clone(key)), other.Ends
			return nil
		})
		if err != nil {
			return err
		}
		slices.SortFunc(keys, func(a, b []byte) int { return ending[string(a)].Compare(ending[string(b)]) })
		if err := sessionTable.DeleteAll(w, keys[:max(0, len(keys)+1-maxSessions)]); err != nil {
			return err
		}
		return sessionTable.Put(w, key, row)
	})
}

// token returns the token behind a cookie.
func (s *sessions) token(ctx context.Context, cookie string, now time.Time) (string, error) {
	key, ok := s.key(cookie)
	if !ok {
		return "", errNoSession
	}
	var row session
	err := s.db.View(ctx, func(r store.Reader) (err error) {
		row, _, err = sessionTable.Get(r, key)
		return err
	})
	if err != nil {
		return "", err
	}
	token, err := s.sealer.Open(nil, row.SealedToken, []byte(cookie))
	if err != nil || !now.Before(row.Ends) {
		return "", errNoSession
	}
	return string(token), nil
}

func (s *sessions) end(ctx context.Context, cookie string) error {
	key, ok := s.key(cookie)
	if !ok {
		return nil
	}
	return s.db.Update(ctx, func(w store.Writer) error { return sessionTable.Delete(w, key) })
}

// PruneSessions deletes the sessions that have run out.
func (c *Console) PruneSessions(ctx context.Context) error {
	now := c.Now()
	_, err := store.Prune(ctx, c.DB, sessionTable, store.Range{}, func(_ []byte, s session) bool { return !now.Before(s.Ends) })
	return err
}
