//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// conn speaks just enough HTTP and RESP to keep a server busy from one core,
// which a full client cannot do.
type conn struct {
	net.Conn
	r   *bufio.Reader
	buf []byte
}

func dial(addr string) *conn {
	host, _, err := net.SplitHostPort(addr)
	check(err)
	requireLoopback(host)
	c := must(net.Dial("tcp", addr))
	check(c.SetDeadline(time.Now().Add(time.Hour)))
	return &conn{Conn: c, r: bufio.NewReaderSize(c, 16<<10)}
}

func requireLoopback(host string) {
	if !net.ParseIP(host).IsLoopback() {
		panic(fmt.Errorf("%q is not a loopback address, such as 127.0.0.1", host))
	}
}

// request returns the bytes of a call such as "POST /v1/nearby".
func request(call, token, body string, headers ...string) []byte {
	return fmt.Appendf(nil, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		call, token, strings.Join(append(headers, ""), "\r\n"), len(body), body)
}

type statusError struct {
	status int
	body   string
}

func (e statusError) Error() string { return fmt.Sprintf("status %d: %s", e.status, e.body) }

// do sends a request and returns the reply's body, which is valid until the next.
func (c *conn) do(request []byte) ([]byte, error) {
	if _, err := c.Write(request); err != nil {
		return nil, err
	}
	return c.reply()
}

func (c *conn) reply() ([]byte, error) {
	line, err := c.r.ReadSlice('\n')
	if err != nil {
		return nil, err
	}
	status, length, chunked := number(line[9:12]), 0, false
	for err == nil && len(line) > 2 {
		line, err = c.r.ReadSlice('\n')
		if text, ok := bytes.CutPrefix(line, []byte("Content-Length: ")); ok {
			length = number(text)
		}
		chunked = chunked || bytes.HasPrefix(line, []byte("Transfer-Encoding"))
	}
	if err == nil && chunked {
		if c.buf, err = io.ReadAll(httputil.NewChunkedReader(c.r)); err == nil {
			_, err = c.r.Discard(2)
		}
	} else if err == nil {
		err = c.fill(length)
	}
	if err == nil && status >= 400 {
		err = statusError{status, string(c.buf)}
	}
	return c.buf, err
}

func (c *conn) fill(length int) error {
	c.buf = slices.Grow(c.buf[:0], length)[:length]
	_, err := io.ReadFull(c.r, c.buf)
	return err
}

func number(text []byte) int { return must(strconv.Atoi(string(bytes.TrimSpace(text)))) }

// command appends a RESP command to dst.
func command(dst []byte, args ...string) []byte {
	dst = append(strconv.AppendInt(append(dst, '*'), int64(len(args)), 10), "\r\n"...)
	for _, arg := range args {
		dst = append(strconv.AppendInt(append(dst, '$'), int64(len(arg)), 10), "\r\n"...)
		dst = append(append(dst, arg...), "\r\n"...)
	}
	return dst
}

// ask sends a command, and gives each string in the reply to visit.
func (c *conn) ask(command []byte, visit func([]byte)) error {
	if _, err := c.Write(command); err != nil {
		return err
	}
	return c.answer(visit)
}

func (c *conn) answer(visit func([]byte)) error {
	line, err := c.r.ReadSlice('\n')
	if err != nil {
		return err
	}
	switch line[0] {
	case '-':
		return fmt.Errorf("the server said %q", line)
	case '*':
		for n := number(line[1:]); n > 0 && err == nil; n-- {
			err = c.answer(visit)
		}
	case '$':
		if n := number(line[1:]); n >= 0 {
			if err = c.fill(n + 2); err == nil && visit != nil {
				visit(c.buf[:n])
			}
		}
	}
	return err
}

// pipeline sends n requests without waiting for each reply, to load a server quickly.
func pipeline(addr string, n int, build func(i int) []byte, read func(*conn) error) {
	c := dial(addr)
	defer c.Close()
	go func() {
		w := bufio.NewWriterSize(c, 64<<10)
		for i := range n {
			if _, err := w.Write(build(i)); err != nil {
				return // the reader has failed, and says why
			}
		}
		_ = w.Flush()
	}()
	for range n {
		check(read(c))
	}
}

func readHTTP(c *conn) error {
	_, err := c.reply()
	return err
}

// inLanes shares n requests among pipelines, for a server that waits on a disk or on other servers.
func inLanes(lanes int, addr string, n int, build func(i int) []byte) {
	var wg sync.WaitGroup
	for lane := range lanes {
		wg.Go(func() {
			pipeline(addr, (n-lane+lanes-1)/lanes, func(i int) []byte { return build(i*lanes + lane) }, readHTTP)
		})
	}
	wg.Wait()
}
