//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const connections = 32

// step makes a target's i-th request on one connection, and checks the reply.
type step func(i int) error

// target is one kind of request to one server.
type target struct {
	name string
	// pids returns the processes that serve it.
	pids    func() []int
	connect func() (step, func() error)
	next    atomic.Int64
	// warmUp is how many requests go unmeasured.
	warmUp int

	result
}

type result struct {
	cpu       time.Duration // for each request
	perSecond float64
	latency
	memory float64
}

type latency struct{ p50, p99 time.Duration }

// httpTarget sends the requests in turn. Good, if set, judges each reply's body.
func httpTarget(name string, addr string, pids func() []int, requests [][]byte, good func([]byte) bool) *target {
	return &target{name: name, pids: pids, connect: func() (step, func() error) {
		c := dial(addr)
		return func(i int) error {
			body, err := c.do(requests[i%len(requests)])
			if err == nil && good != nil && !good(body) {
				err = fmt.Errorf("%s: wrong answer: %s", name, body)
			}
			return err
		}, c.Close
	}}
}

func only(pids ...int) func() []int { return func() []int { return pids } }

// open connects to a target, and gives the servers and the load a core each.
func (t *target) open(n int) (steps []step, pids []int, closeAll func()) {
	var closers []func() error
	for range n {
		s, closer := t.connect()
		steps, closers = append(steps, s), append(closers, closer)
	}
	pids = t.pids()
	for _, pid := range pids {
		pin(pid, serverCore)
	}
	pin(os.Getpid(), loadCore)
	return steps, pids, func() {
		for _, closer := range closers {
			check(closer())
		}
		pin(os.Getpid(), serverCore, loadCore)
	}
}

// stayAwake keeps this process polling its connections. On loopback a server
// would otherwise pay, with each reply, for waking the client's core: a cost that
// a network does not have, and that is several microseconds in a virtual machine.
func stayAwake() (stop func()) {
	ping, pong, err := os.Pipe()
	check(err)
	back, forth, err := os.Pipe()
	check(err)
	go func() { _, _ = io.Copy(forth, ping) }() // both end when the pipes close
	go func() { _, _ = io.Copy(pong, back) }()
	must(pong.WriteString("."))
	return func() { check(errors.Join(ping.Close(), pong.Close(), back.Close(), forth.Close())) }
}

// saturate keeps every connection busy for a time.
func (t *target) saturate(period time.Duration) result {
	steps, pids, closeAll := t.open(connections)
	defer closeAll()
	defer stayAwake()()
	var stop atomic.Bool
	var group errgroup.Group
	first, start, cpu := t.next.Load(), time.Now(), cpuTime(pids)
	time.AfterFunc(period, func() { stop.Store(true) })
	for _, s := range steps {
		group.Go(func() (err error) {
			for err == nil && !stop.Load() {
				err = s(int(t.next.Add(1)))
			}
			return err
		})
	}
	check(group.Wait())
	count := t.next.Load() - first
	return result{cpu: (cpuTime(pids) - cpu) / time.Duration(count), perSecond: float64(count) / time.Since(start).Seconds(), memory: resident(pids...)}
}

// offer sends requests at a fixed rate, however the server keeps up. Each is timed
// from when it was due. It returns the rate of those that were not shed with 503.
func (t *target) offer(perSecond float64, period time.Duration, conns int) (_ latency, served float64) {
	steps, _, closeAll := t.open(conns)
	defer closeAll()
	total := int(perSecond * period.Seconds())
	due, took, start := make(chan time.Time, total), make([][]time.Duration, conns), time.Now()
	var group errgroup.Group
	for w, s := range steps {
		group.Go(func() error {
			for at := range due {
				err := s(int(t.next.Add(1)))
				if refusal, ok := errors.AsType[statusError](err); ok && refusal.status == http.StatusServiceUnavailable {
					continue
				} else if err != nil {
					return err
				}
				took[w] = append(took[w], time.Since(at))
			}
			return nil
		})
	}
	// Go's timers can be a millisecond late, which is more than the latency measured.
	const tick = 100 * time.Microsecond
	fd := must(unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK))
	every := unix.NsecToTimespec(int64(tick))
	check(unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Interval: every, Value: every}, nil))
	timer, begin := os.NewFile(uintptr(fd), "timer"), time.Now()
	for sent, buf := 0, make([]byte, 8); sent < total; {
		must(timer.Read(buf))
		for now := time.Since(begin); sent < total; sent++ {
			at := time.Duration(float64(sent) / perSecond * float64(time.Second)).Truncate(tick)
			if at > now {
				break
			}
			due <- begin.Add(at)
		}
	}
	close(due)
	check(errors.Join(timer.Close(), group.Wait()))
	all := slices.Concat(took...)
	slices.Sort(all)
	return latency{all[len(all)/2], all[len(all)*99/100]}, float64(len(all)) / time.Since(start).Seconds()
}

// turns is how many turns a round is taken in. Short ones keep rivals close in time.
const turns = 4

// measure takes each target's figures. Rivals take turns, so that a machine
// whose speed drifts affects them alike. Latency is at half of the target's full load.
func (b *bench) measure(title string, targets ...*target) {
	progress("measuring: %s", title)
	for _, t := range targets { // until every caller's token has been seen
		for start := time.Now(); t.next.Load() < int64(t.warmUp) && time.Since(start) < 5*b.Round || t.next.Load() <= 0; {
			t.saturate(b.Round / turns)
		}
	}
	rounds := make([][]result, len(targets))
	for round := range b.Rounds {
		for i := range targets {
			rounds[i] = append(rounds[i], result{})
		}
		for range turns {
			for i, t := range targets {
				r, sum := t.saturate(b.Round/turns), &rounds[i][round]
				sum.cpu, sum.perSecond, sum.memory = sum.cpu+r.cpu/turns, sum.perSecond+r.perSecond/turns, max(sum.memory, r.memory)
			}
		}
	}
	for i, t := range targets {
		t.result = median(rounds[i], func(r result) time.Duration { return r.cpu })
		t.latency, _ = t.offer(max(t.perSecond/2, 4/b.Round.Seconds()), b.Round/2, connections)
	}
	printTable(title, targets)
}

func median[T any, K cmp.Ordered](values []T, key func(T) K) T {
	return slices.SortedFunc(slices.Values(values), func(a, b T) int { return cmp.Compare(key(a), key(b)) })[len(values)/2]
}
