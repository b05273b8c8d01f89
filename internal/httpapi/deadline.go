package httpapi

import (
	"errors"
	"math"
	"os"
	"sync"
	"time"
)

// deadline limits one direction of a connection. net/http moves its deadlines
// eight times a request, and nearly always puts them off. So the socket's own
// timer is left to ring early, and is set again only then.
type deadline struct {
	epoch time.Time
	// setTimer is the socket's SetReadDeadline or SetWriteDeadline.
	setTimer func(time.Time) error

	mu sync.Mutex
	// due and timer count from the epoch. While anyone waits, timer is no later than due.
	due, timer time.Duration
	waiting    int
}

const never time.Duration = math.MaxInt64

func newDeadline(epoch time.Time, setTimer func(time.Time) error) deadline {
	return deadline{epoch: epoch, setTimer: setTimer, due: never, timer: never}
}

// set is as net.Conn's SetDeadline.
func (d *deadline) set(t time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.due = never; !t.IsZero() {
		d.due = t.Sub(d.epoch)
	}
	if d.waiting > 0 && d.due < d.timer {
		return d.arm()
	}
	return nil
}

func (d *deadline) arm() error {
	if d.timer = d.due; d.due == never {
		return d.setTimer(time.Time{})
	}
	return d.setTimer(d.epoch.Add(d.due))
}

// within calls a socket's Read or Write, and goes on from there if the timer rings early.
func (d *deadline) within(transfer func([]byte) (int, error), p []byte) (done int, err error) {
	for rang := false; ; rang = true {
		if err := d.begin(rang); err != nil {
			return done, err
		}
		n, err := transfer(p[done:])
		d.mu.Lock()
		d.waiting--
		d.mu.Unlock()
		if done += n; err == nil || !errors.Is(err, os.ErrDeadlineExceeded) {
			return done, err
		}
	}
}

func (d *deadline) begin(rang bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	// A time before the epoch is how net/http interrupts a read. It needs no clock to judge.
	if d.due < 0 || rang && d.due <= time.Since(d.epoch) {
		return os.ErrDeadlineExceeded
	}
	if rang || d.due < d.timer || d.timer < 0 {
		if err := d.arm(); err != nil {
			return err
		}
	}
	d.waiting++
	return nil
}
