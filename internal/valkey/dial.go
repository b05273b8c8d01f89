package valkey

import (
	"context"
	"crypto/tls"
	"net"
	"runtime"
)

// yielding is a connection whose writer lets other goroutines run after each write.
// Go would otherwise wake the driver's writer for each request's commands alone, and a
// system call costs both ends more than a command does. An idle node waits for nothing.
type yielding struct{ net.Conn }

func (c yielding) Write(p []byte) (int, error) {
	defer runtime.Gosched()
	return c.Conn.Write(p)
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
	return yielding{conn}, nil
}
