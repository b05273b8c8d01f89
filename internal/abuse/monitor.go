// Package abuse notices people who fake their position or harvest others, from
// cloaked points alone. It raises signals for staff, and at most slows anyone down.
package abuse

import "context"

// Monitor watches moves and searches.
type Monitor struct {
	listeners []func(context.Context, Signal) error
}

// OnSignal adds a receiver of signals. It is called off the request path, under
// the person's roster lock, so it must not edit the roster or take that lock. A
// signal that it fails is offered again. It is for wiring, before any request.
func (m *Monitor) OnSignal(receive func(context.Context, Signal) error) {
	m.listeners = append(m.listeners, receive)
}
