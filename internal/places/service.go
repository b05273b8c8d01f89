package places

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/cursor"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/store"
)

// Deps is what the use cases work with.
type Deps struct {
	DB      store.DB
	Keys    *privacy.Keys
	Limiter ratelimit.Limiter
	// Datum is that of coordinates whose request declares none.
	Datum geo.Datum
	// Audit logs a change by staff in its own transaction, or refuses it.
	Audit func(store.Writer, authz.Caller, auditlog.Deed) error
	Now   func() time.Time
}

// Service is the use cases. The store has the last word: a write goes there, and
// reaches each node's memory by being followed.
type Service struct {
	Deps
	cursors cursor.Codec

	mu          sync.RWMutex
	collections map[string]*collection
	// resets counts the times that memory was emptied, to be loaded again.
	resets atomic.Uint64
}

// Open loads every place, and returns the use cases. Call Sweep before serving,
// and from time to time.
func Open(ctx context.Context, deps Deps) (*Service, error) {
	s := &Service{Deps: deps, cursors: cursor.NewCodec(deps.Keys, "places"), collections: map[string]*collection{}}
	return s, s.DB.Follow(ctx, placesTable, store.Follower{Replay: true, Reset: s.reset, Apply: s.apply})
}

func (s *Service) reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resets.Add(1)
	clear(s.collections)
}

func (s *Service) apply(key, value []byte) error {
	name, id, _ := strings.Cut(string(key), keySeparator)
	s.mu.Lock()
	c := s.collections[name]
	switch {
	case id == "" && value == nil:
		delete(s.collections, name)
	case c == nil && value != nil:
		c = new(collection)
		s.collections[name] = c
	}
	s.mu.Unlock()
	switch {
	case id == "" || c == nil:
		return nil
	case value == nil:
		return c.delete(id)
	}
	p, err := Unpack(string(value))
	if err != nil {
		return err
	}
	return c.put(p)
}

// current runs read on memory that holds every acknowledged write, and again if
// that was emptied meanwhile.
func (s *Service) current(ctx context.Context, read func() error) error {
	for {
		resets := s.resets.Load()
		if err := s.DB.Sync(ctx); err != nil {
			return err
		}
		if err := read(); s.resets.Load() == resets {
			return err
		}
	}
}

var (
	errNoCollection = fault.New(fault.NotFound, "no_such_collection", "there is no such collection of places")
	errNoPlace      = fault.New(fault.NotFound, "no_such_place", "the collection has no place with that id")
)

func (s *Service) read(ctx context.Context, name string, read func(*collection) error) error {
	if err := CheckCollection(name); err != nil {
		return err
	}
	return s.current(ctx, func() error {
		s.mu.RLock()
		c := s.collections[name]
		s.mu.RUnlock()
		if c == nil {
			return errNoCollection
		}
		return read(c)
	})
}

// admit lets in anyone with a token, within their allowance.
func (s *Service) admit(ctx context.Context, caller *authz.Caller, now time.Time) error {
	if caller.ID.IsZero() {
		return caller.RequirePerson()
	}
	return s.Limiter.Spend(ctx, caller.ID, now, caller.Allowance())
}

// Managers are the roles that may change places.
const Managers = authz.Service | authz.Admin

func (s *Service) admitManager(ctx context.Context, caller *authz.Caller) error {
	if err := s.admit(ctx, caller, s.Now()); err != nil {
		return err
	}
	return caller.Require(Managers)
}

// audit logs a manager's change, unless they are the app's backend.
func (s *Service) audit(w store.Writer, by *authz.Caller, action auditlog.Action, detail string) error {
	if by.Roles&authz.Service != 0 {
		return nil
	}
	return s.Audit(w, *by, auditlog.Deed{Action: action, Detail: detail})
}

// Summary describes a collection.
type Summary struct {
	Count int
	Name  string
}

// Describe returns the summary of one collection.
func (s *Service) Describe(ctx context.Context, caller authz.Caller, name string) (summary Summary, err error) {
	if err := s.admit(ctx, &caller, s.Now()); err != nil {
		return summary, err
	}
	err = s.read(ctx, name, func(c *collection) error {
		summary = Summary{c.byID.Len(), name}
		return nil
	})
	return summary, err
}

// Collections returns the summary of every collection, in order of name.
func (s *Service) Collections(ctx context.Context, caller authz.Caller) (all []Summary, err error) {
	if err := s.admitManager(ctx, &caller); err != nil {
		return nil, err
	}
	err = s.current(ctx, func() error {
		s.mu.RLock()
		defer s.mu.RUnlock()
		all = []Summary{}
		for _, name := range slices.Sorted(maps.Keys(s.collections)) {
			all = append(all, Summary{s.collections[name].byID.Len(), name})
		}
		return nil
	})
	return all, err
}
