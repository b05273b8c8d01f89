package couriers

import (
	"context"
	"slices"
	"sync"
	"time"

	"nearby/internal/fault"
)

const (
	// MaxStreamsPerShare is how many streams of one share a node keeps. The oldest
	// gives way, since a phone that changes networks leaves dead ones behind.
	MaxStreamsPerShare = 4
	// TendEvery is how often Tend should run.
	TendEvery = 250 * time.Millisecond
)

var errTooManyStreams = fault.Outage("too_many_streams", "this server has no room for another stream; poll the share, or try again", nil)

// streams is the streams that are open on this node.
type streams struct {
	mu      sync.Mutex
	byShare map[ShareID][]*Stream
	count   int
}

func (all *streams) add(st *Stream, most int) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	switch open := all.byShare[st.share.ID]; {
	case len(open) >= MaxStreamsPerShare:
		open[0].stop(Replaced)
		all.drop(open[0])
	case all.count >= most:
		return errTooManyStreams
	case all.byShare == nil:
		all.byShare = map[ShareID][]*Stream{}
	}
	all.byShare[st.share.ID] = append(all.byShare[st.share.ID], st)
	all.count++
	return nil
}

func (all *streams) remove(st *Stream) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.drop(st)
}

func (all *streams) drop(st *Stream) {
	open := all.byShare[st.share.ID]
	i := slices.Index(open, st)
	if i < 0 {
		return
	}
	if all.count--; len(open) == 1 {
		delete(all.byShare, st.share.ID)
	} else {
		all.byShare[st.share.ID] = slices.Delete(open, i, i+1)
	}
}

func (all *streams) each(visit func(*Stream)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, open := range all.byShare {
		for _, st := range open {
			visit(st)
		}
	}
}

// apply stops the streams of a share that any node has ended or deleted.
func (all *streams) apply(key, value []byte) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	open, sh := all.byShare[ShareID(key)], share{End: Ended}
	if len(open) > 0 && value != nil {
		var err error
		if sh, err = shares.Decode(value); err != nil || sh.End == "" {
			return err
		}
	}
	for _, st := range open {
		st.stop(sh.End)
	}
	return nil
}

// interrupt stops every stream, because the end of any share may have been missed.
func (all *streams) interrupt() { all.each(func(st *Stream) { st.stop(Interrupted) }) }

// OpenStreams returns how many streams this node has.
func (s *Service) OpenStreams() int {
	s.streams.mu.Lock()
	defer s.streams.mu.Unlock()
	return s.streams.count
}

// Tend closes the streams whose time is up or whose notice was replaced, and
// wakes those that have been silent.
func (s *Service) Tend(ctx context.Context) error {
	if s.OpenStreams() == 0 {
		return nil
	}
	now := s.Now()
	s.streams.each(func(st *Stream) {
		st.judge(now)
		if now.Sub(time.Unix(0, st.activeAt.Load())).Abs() >= KeepAlive {
			select {
			case st.idle <- struct{}{}:
			default:
			}
		}
	})
	// A silent stream too must hear of an end whose notification was lost.
	return s.sync(ctx)
}
