package httpapi

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// minQuiet is how long a connection has to send a request before it may lose its place.
	minQuiet = time.Second
	// evictionSample is how many quiet connections are compared to find the one to close.
	evictionSample = 32
	// net/http holds many times the size of unfinished headers, so few connections
	// may be partway through long ones at once.
	longHeadBytes = 4 << 10
	maxLongHeads  = 64
	// lineBytes is what each line counts for beyond its text. TLS hides the lines.
	lineBytes = 32
)

// connections is a listener that keeps at most limit connections open. When it
// is full, one that is idle or slow to send its headers makes way for the next,
// so that neither kind can keep a withdrawal out.
type connections struct {
	*net.TCPListener
	limit  int
	epoch  time.Time
	closed atomic.Bool

	mu   sync.Mutex
	open map[*connection]struct{}
	// longHeads is in order of arrival.
	longHeads []*connection
	// freed wakes Accept.
	freed chan struct{}
}

type connection struct {
	net.Conn
	owner            *connections
	reading, writing deadline
	// quietSince counts from the owner's epoch, and is zero during a request.
	quietSince atomic.Int64
	// headBytes is how much it has sent while quiet.
	headBytes atomic.Int64
}

func limitConnections(port *net.TCPListener, limit int) *connections {
	return &connections{TCPListener: port, limit: limit, epoch: time.Now(), open: map[*connection]struct{}{}, freed: make(chan struct{}, 1)}
}

func (l *connections) Accept() (net.Conn, error) {
	accepted, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	c := &connection{
		Conn: accepted, owner: l,
		reading: newDeadline(l.epoch, accepted.SetReadDeadline), writing: newDeadline(l.epoch, accepted.SetWriteDeadline),
	}
	for !l.closed.Load() {
		added, quietest := l.add(c)
		switch {
		case added:
			return c, nil
		case quietest != nil:
			_ = quietest.Close() // its place is free either way
		default:
			select {
			case <-l.freed:
			case <-time.After(minQuiet / 10):
			}
		}
	}
	_ = accepted.Close() // nothing was read from it
	return nil, net.ErrClosed
}

// add takes c in if there is room, and otherwise returns a connection that may be closed, if any.
func (l *connections) add(c *connection) (added bool, quietest *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) < l.limit {
		l.open[c] = struct{}{}
		return true, nil
	}
	cutoff := int64(time.Since(l.epoch) - minQuiet)
	earliest, seen := cutoff, 0
	for other := range l.open {
		since := other.quietSince.Load()
		if since == 0 || since > cutoff {
			continue
		}
		if since <= earliest {
			earliest, quietest = since, other
		}
		if seen++; seen == evictionSample {
			break
		}
	}
	return false, quietest
}

func (l *connections) Close() error {
	l.closed.Store(true)
	return l.TCPListener.Close()
}

func (c *connection) SetReadDeadline(t time.Time) error  { return c.reading.set(t) }
func (c *connection) SetWriteDeadline(t time.Time) error { return c.writing.set(t) }
func (c *connection) SetDeadline(t time.Time) error {
	return errors.Join(c.reading.set(t), c.writing.set(t))
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *connection) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

func (c *connection) Write(p []byte) (int, error) { return c.writing.within(c.Conn.Write, p) }

func (c *connection) Read(p []byte) (int, error) {
	n, err := c.reading.within(c.Conn.Read, p)
	if c.quietSince.Load() != 0 {
		size := int64(n + lineBytes*bytes.Count(p[:n], []byte("\n")))
		if sent := c.headBytes.Add(size); sent > longHeadBytes && sent-size <= longHeadBytes {
			// One whose headers have just ended is only waiting to leave the list.
			if oldest := c.owner.addLongHead(c); oldest != nil && oldest.quietSince.Load() != 0 {
				_ = oldest.Close() // its memory is freed either way
			}
		}
	}
	return n, err
}

// addLongHead returns the connection that must make way, if any.
func (l *connections) addLongHead(c *connection) (oldest *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.longHeads) == maxLongHeads {
		oldest, l.longHeads = l.longHeads[0], l.longHeads[1:]
	}
	l.longHeads = append(l.longHeads, c)
	return oldest
}

func (c *connection) endHead() {
	if c.headBytes.Swap(0) > longHeadBytes {
		c.owner.mu.Lock()
		defer c.owner.mu.Unlock()
		c.owner.longHeads = slices.DeleteFunc(c.owner.longHeads, func(other *connection) bool { return other == c })
	}
}

func (c *connection) Close() error {
	c.endHead()
	c.owner.mu.Lock()
	delete(c.owner.open, c)
	c.owner.mu.Unlock()
	select {
	case c.owner.freed <- struct{}{}:
	default:
	}
	return c.Conn.Close()
}

// noteState is the server's ConnState. A connection turns active only once its headers are whole.
func noteState(conn net.Conn, state http.ConnState) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	switch c := conn.(*connection); state {
	case http.StateNew, http.StateIdle:
		c.quietSince.Store(max(1, int64(time.Since(c.owner.epoch))))
	default:
		c.quietSince.Store(0)
		c.endHead()
	}
}
