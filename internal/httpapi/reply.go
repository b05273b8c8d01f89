package httpapi

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
)

var jsonType = []string{echo.MIMEApplicationJSON}

// reply answers 200 with v as JSON.
func reply(c echo.Context, v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	return send(c, body)
}

// done answers 204 unless the use case failed.
func done(c echo.Context, err error) error {
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// replyAppended answers 200 with the JSON that build appends. It is for the few
// replies on which reflection would cost more than the work itself.
func replyAppended(c echo.Context, build func([]byte) []byte) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = build((*buffer)[:0])
	return send(c, *buffer)
}

func send(c echo.Context, body []byte) error {
	// Past this size, net/http would send the reply in chunks.
	const buffered = 2048
	header := c.Response().Header()
	if header[echo.HeaderContentType] = jsonType; len(body) >= buffered {
		header.Set(echo.HeaderContentLength, strconv.Itoa(len(body)))
	}
	_, _ = c.Response().Write(body) // the client may have gone
	return nil
}

// optional returns nil for a zero value, which leaves the field out of a reply.
func optional[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}

func optionalTime(t time.Time) *time.Time { return optional(t.UTC()) }
