package httpapi

import (
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/people"
)

func (h *handlers) Shake(c echo.Context) error {
	var body api.Position
	caller, err := h.read(c, phoneBody, &body)
	if err != nil {
		return err
	}
	reading, age := readingOf(&body)
	shaken, err := h.Shakes.Shake(c.Request().Context(), caller, reading, age)
	if err != nil {
		return err
	}
	if shaken.Held {
		return reply(c, api.ShakeReceipt{Result: api.ShakeReceiptResultHeld})
	}
	return reply(c, api.ShakeReceipt{
		Result: api.ShakeReceiptResultShaken, ID: strconv.FormatInt(int64(shaken.Beat), 10),
		ReadyInMs: waitMillis(shaken.Wait), ExpiresInMs: shaken.Remaining.Milliseconds(),
	})
}

// waitMillis rounds up, so that a client who waits that long is not early.
func waitMillis(d time.Duration) int64 { return (d + time.Millisecond - 1).Milliseconds() }

func (h *handlers) GetShakeMatches(c echo.Context, id string, params api.GetShakeMatchesParams) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	beat, _ := strconv.ParseInt(id, 10, 64) // what is not a number names a beat that nobody shook in
	page := pages.Get().(*people.Page)
	defer pages.Put(page)
	wait, err := h.Shakes.Matches(c.Request().Context(), caller, people.Beat(beat), params.Limit, value(params.Cursor), page)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	return replyAppended(c, func(b []byte) []byte {
		b = strconv.AppendBool(append(b, `{"ready":`...), wait == 0)
		if wait > 0 {
			b = strconv.AppendInt(append(b, `,"ready_in_ms":`...), waitMillis(wait), 10)
		}
		return append(appendCursor(appendNeighbours(append(b, `,"people":`...), page.People), page.Next), '}')
	})
}
