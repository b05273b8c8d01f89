package couriers

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/person"
)

// The ends of a stream whose share may still be live.
const (
	TokenExpired End = "token_expired"
	// Replaced makes room for a newer stream of the same share.
	Replaced End = "replaced"
	// Interrupted says that this node is stopping, or cannot be sure of the share.
	Interrupted End = "interrupted"
)

const (
	// KeepAlive is the longest that a stream stays silent.
	KeepAlive = 15 * time.Second
	// patience bounds each of a stream's calls to the backend.
	patience = 5 * time.Second
)

// Event is one step of a stream. The zero value only shows that it is alive.
type Event struct {
	Position *Position
	// Lost says that the position last sent has expired, and none has followed.
	Lost bool
	// End is set on the last event.
	End End
}

// Stream follows one share. One goroutine calls Next, and then Close.
type Stream struct {
	service *Service
	share   share
	// until is when the token behind the stream expires.
	until time.Time

	topic       person.ID
	updates     <-chan []byte
	unsubscribe func()
	// last is the position last sent, and is zero if there is none.
	last Position

	// A signal on idle asks for a read of presence, which also makes up for an
	// update that the hub lost. activeAt is in Unix nanoseconds.
	idle     chan struct{}
	activeAt atomic.Int64

	ending sync.Once
	ended  chan struct{}
	end    End
}

// Follow opens a stream of a live share's positions, beginning with the latest.
func (s *Service) Follow(ctx context.Context, caller authz.Caller, id ShareID) (*Stream, error) {
	sh, _, err := s.visitLive(ctx, &caller, id)
	if err != nil {
		return nil, err
	}
	return s.open(ctx, &sh, caller.Expires)
}

func (s *Service) visitLive(ctx context.Context, caller *authz.Caller, id ShareID) (share, time.Time, error) {
	sh, now, err := s.visit(ctx, caller, id)
	if err == nil {
		err = s.requireLive(&sh, now)
	}
	return sh, now, err
}

func (s *Service) requireLive(sh *share, now time.Time) error {
	if end := s.over(sh, now); end != "" {
		return fault.New(fault.Forbidden, "share_over", "this share is over: %s", end)
	}
	return nil
}

func (s *Service) open(ctx context.Context, sh *share, until time.Time) (_ *Stream, err error) {
	st := &Stream{
		service: s, share: *sh, until: until, topic: s.Keys.CourierID(sh.Courier.ID),
		idle: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	st.idle <- struct{}{}
	st.activeAt.Store(s.Now().UnixNano())
	if st.updates, st.unsubscribe, err = s.Hub.Subscribe(ctx, st.topic); err != nil {
		return nil, err
	}
	// Once it is added, the store tells the stream of the share's end. An end
	// before that shows in a second read.
	if err = s.streams.add(st, s.MaxStreams); err == nil {
		if *sh, err = s.load(ctx, sh.ID); err == nil {
			err = s.requireLive(sh, s.Now())
		}
	}
	if err != nil {
		st.Close()
		return nil, err
	}
	return st, nil
}

// Close frees the stream.
func (st *Stream) Close() {
	st.service.streams.remove(st)
	st.unsubscribe()
}

// Next waits for the next event. A reader who is slow misses positions, and gets
// the latest. If ctx ends or closing is closed, the stream is Interrupted.
func (st *Stream) Next(ctx context.Context, closing <-chan struct{}) Event {
	for {
		var event Event
		var err error
		select {
		case <-st.ended:
			return Event{End: st.end}
		case <-ctx.Done():
			return Event{End: Interrupted}
		case <-closing:
			return Event{End: Interrupted}
		case <-st.idle:
			event, err = st.reread(ctx)
		case sealed := <-st.updates:
			var p Position
			if p, err = st.service.openUpdate(st.topic, sealed); err == nil {
				if event = st.advance(p); event.Position == nil {
					continue
				}
			}
		}
		// The position is in hand before the check, so the check sees every end
		// that was acknowledged before the courier sent it.
		if err != nil || st.service.sync(ctx) != nil {
			st.stop(Interrupted)
		}
		now := st.service.Now()
		st.judge(now)
		select {
		case <-st.ended:
			return Event{End: st.end}
		default:
			st.activeAt.Store(now.UnixNano())
			return event
		}
	}
}

func (s *Service) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.DB.Sync(ctx)
}

func (st *Stream) reread(ctx context.Context) (Event, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	p, held, err := st.service.latest(ctx, st.share.Courier.ID, st.service.Now())
	if held {
		return st.advance(p), nil
	}
	lost := st.last != Position{}
	st.last = Position{}
	return Event{Lost: lost}, err
}

// advance returns the event for a position, unless it is from before the grant
// or is no news. The hub and presence may date one fix a little differently.
func (st *Stream) advance(p Position) Event {
	const slack = time.Millisecond
	gap := p.TakenAt.Sub(st.last.TakenAt)
	if !st.share.shows(p) || gap < -slack || gap <= slack && p.Fix == st.last.Fix {
		return Event{}
	}
	st.last = p
	return Event{Position: &p}
}

// judge stops the stream for the ends that change no row of shares.
func (st *Stream) judge(now time.Time) {
	if end := st.service.over(&st.share, now); end != "" {
		st.stop(end)
	} else if !now.Before(st.until) {
		st.stop(TokenExpired)
	}
}

func (st *Stream) stop(end End) {
	st.ending.Do(func() {
		st.end = end
		close(st.ended)
	})
}
