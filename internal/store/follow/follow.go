// Package follow keeps a store's followers, and knows which have missed a change.
package follow

import (
	"errors"
	"fmt"

	"nearby/internal/store"
)

// Set is a store's followers. Its owner calls it from one goroutine at a time.
// The zero value is empty.
type Set struct {
	tables map[store.Name][]*member
	stale  int
}

type member struct {
	store.Follower
	table store.Name
	stale bool
}

// Add replays the table from r, if f asks for that, and then admits f.
func (s *Set) Add(r store.Reader, table store.Name, f store.Follower) error {
	m := &member{Follower: f, table: table}
	if err := m.replay(r); err != nil {
		return err
	}
	if s.tables == nil {
		s.tables = map[store.Name][]*member{}
	}
	s.tables[table] = append(s.tables[table], m)
	return nil
}

// Tables returns the tables that are followed.
func (s *Set) Tables() []store.Name {
	names := make([]store.Name, 0, len(s.tables))
	for name := range s.tables {
		names = append(names, name)
	}
	return names
}

// Apply reports one change. A follower that refuses it becomes stale.
func (s *Set) Apply(table store.Name, key, value []byte) {
	for _, m := range s.tables[table] {
		if !m.stale && m.apply(key, value) != nil {
			m.stale = true
			s.stale++
		}
	}
}

// Missed makes every follower stale.
func (s *Set) Missed() {
	for _, members := range s.tables {
		for _, m := range members {
			if !m.stale {
				m.stale = true
				s.stale++
			}
		}
	}
}

// Stale reports whether a follower needs Repair.
func (s *Set) Stale() bool { return s.stale > 0 }

// Repair resets the stale followers and replays their tables from r.
func (s *Set) Repair(r store.Reader) error {
	var errs []error
	for _, members := range s.tables {
		for _, m := range members {
			if !m.stale {
				continue
			}
			if m.Reset != nil {
				m.Reset()
			}
			if err := m.replay(r); err != nil {
				errs = append(errs, fmt.Errorf("replay table %q: %w", m.table, err))
				continue
			}
			m.stale = false
			s.stale--
		}
	}
	if len(errs) > 0 {
		return store.Unreadable(errors.Join(errs...))
	}
	return nil
}

func (m *member) replay(r store.Reader) error {
	if !m.Replay {
		return nil
	}
	return r.Scan(m.table, store.Range{}, m.apply)
}

// apply contains a panic, which would otherwise keep the change from the other followers.
func (m *member) apply(key, value []byte) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a follower of table %q panicked: %v", m.table, p)
		}
	}()
	return m.Apply(key, value)
}
