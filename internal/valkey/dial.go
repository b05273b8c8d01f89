package valkey

import (
	"context"
	"crypto/tls"
	"net"
	"runtime"
	"sync"
)

// maxKept is the largest buffer that a connection keeps between writes.
const maxKept = 256 << 10

// gathering is a connection that sends what it is given once the goroutines that are
// ready to run have had their turn. Go would otherwise wake the driver's writer for each
// request's commands alone, and a system call costs both ends more than a command does.
// An idle node waits for nothing. The driver bounds the commands that await a reply.
type gathering struct {
	net.Conn

	mu             sync.Mutex
	waiting, spare []byte
	sending        bool
	err            error
}

func (c *gathering) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return 0, c.err
	}
	if c.waiting = append(c.waiting, p...); !c.sending {
		c.sending = true
		go c.send()
	}
	return len(p), nil
}

func (c *gathering) send() {
	for more := true; more; {
		runtime.Gosched()
		c.mu.Lock()
		batch := c.waiting
		c.waiting, c.spare = c.spare, nil
		c.mu.Unlock()

		_, err := c.Conn.Write(batch)
		if err != nil {
			_ = c.Close() // so that whoever awaits a reply fails too
		}
		c.mu.Lock()
		if c.err = err; cap(batch) <= maxKept {
			c.spare = batch[:0]
		}
		c.sending = err == nil && len(c.waiting) > 0
		more = c.sending
		c.mu.Unlock()
	}
}

func dial(ctx context.Context, addr string, dialer *net.Dialer, secure *tls.Config) (conn net.Conn, err error) {
	if secure == nil {
		conn, err = dialer.DialContext(ctx, "tcp", addr)
	} else {
		conn, err = (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext(ctx, "tcp", addr)
	}
	if err != nil {
		return nil, err
	}
	return &gathering{Conn: conn}, nil
}
