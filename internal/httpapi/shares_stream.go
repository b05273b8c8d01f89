package httpapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/couriers"
	"nearby/internal/geo"
	"nearby/internal/person"
)

// eventTimeout is how long a client may keep one event from being written.
const eventTimeout = 5 * time.Second

func (h *handlers) FollowShare(c echo.Context, text string, params api.FollowShareParams) error {
	datum, err := h.replyDatum(params.Datum)
	if err != nil {
		return err
	}
	stream, err := h.openStream(c, text, params.Ticket)
	if err != nil {
		return err
	}
	defer stream.Close()
	defer h.waiting(c).end()

	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/event-stream")
	header.Set(echo.HeaderCacheControl, "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no") // nginx would hold events back
	control := http.NewResponseController(c.Response().Writer)
	for frame := []byte("retry: 2000\n"); ; frame = frame[:0] {
		event := stream.Next(c.Request().Context(), h.Closing)
		frame = appendEvent(frame, event, datum, h.Now())
		if err := control.SetWriteDeadline(time.Now().Add(eventTimeout)); err != nil {
			return err
		}
		if _, err := c.Response().Write(frame); err != nil || control.Flush() != nil || event.End != "" {
			return nil //nolint:nilerr // a client who has gone is no failure
		}
		// HTTP/2 would reset the stream at the deadline, with nothing to write.
		if err := control.SetWriteDeadline(time.Time{}); err != nil {
			return err
		}
	}
}

func (h *handlers) openStream(c echo.Context, text string, ticket *string) (*couriers.Stream, error) {
	if ticket == nil {
		caller, id, err := h.shareCall(c, text)
		if err != nil {
			return nil, err
		}
		return h.Couriers.Follow(c.Request().Context(), caller, id)
	}
	id, err := person.ParseID(text)
	if err != nil {
		return nil, err
	}
	return h.Couriers.FollowByTicket(c.Request().Context(), *ticket, id)
}

func appendEvent(b []byte, e couriers.Event, datum geo.Datum, now time.Time) []byte {
	switch {
	case e.End != "":
		return fmt.Appendf(b, "event: end\ndata: {\"reason\":%q}\n\n", e.End)
	case e.Position != nil:
		data, _ := json.Marshal(courierPositionOf(e.Position, datum, now)) // it has only finite numbers
		return fmt.Appendf(b, "event: position\ndata: %s\n\n", data)
	case e.Lost:
		return append(b, "event: lost\ndata: {}\n\n"...)
	}
	return append(b, ": keep-alive\n\n"...)
}
