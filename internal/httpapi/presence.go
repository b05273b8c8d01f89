package httpapi

import (
	"strconv"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/geo"
	"nearby/internal/jsonout"
	"nearby/internal/people"
	"nearby/internal/presence"
	"nearby/internal/privacy"
)

func (h *handlers) PutPosition(c echo.Context) error {
	var body api.Position
	caller, err := h.read(c, phoneBody, &body)
	if err != nil {
		return err
	}
	reading, age := readingOf(&body)
	receipt, err := h.People.Report(c.Request().Context(), caller, reading, age)
	if err != nil {
		return err
	}
	return replyReceipt(c, receipt)
}

func readingOf(p *api.Position) (privacy.Reading, time.Duration) {
	const century = 100 * 365 * 24 * float64(time.Hour) // short of overflow
	return privacy.Reading{
		Lat: (*geo.Degrees)(p.Lat), Lon: (*geo.Degrees)(p.Lon),
		Accuracy: geo.Meters(p.AccuracyM), Datum: geo.Datum(value(p.Datum)), Mocked: p.Mocked,
	}, time.Duration(max(-century, min(century, p.AgeMs*float64(time.Millisecond))))
}

func (h *handlers) Heartbeat(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	receipt, err := h.People.Heartbeat(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	return replyReceipt(c, receipt)
}

// replyReceipt writes an api.Receipt.
func replyReceipt(c echo.Context, r people.Receipt) error {
	return replyAppended(c, func(b []byte) []byte {
		b = append(append(b, `{"result":"`...), r.Outcome...)
		b = strconv.AppendBool(append(b, `","visible":`...), r.Unseen == "")
		if r.Unseen != "" {
			b = jsonout.String(append(b, `,"reason":`...), string(r.Unseen))
		}
		return append(strconv.AppendInt(append(b, `,"expires_in_s":`...), int64(r.Remaining/time.Second), 10), '}')
	})
}

func (h *handlers) DeletePosition(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	return done(c, h.People.Leave(c.Request().Context(), caller))
}

var pages = sync.Pool{New: func() any { return new(people.Page) }}

func (h *handlers) SearchNearby(c echo.Context) error {
	var body api.NearbySearch
	caller, err := h.read(c, optionalBody, &body)
	if err != nil {
		return err
	}
	search := people.Search{Radius: (*geo.Meters)(body.RadiusM), Limit: body.Limit, Cursor: body.Cursor}
	if tags := body.Tags; tags != nil {
		search.Tags = presence.TagFilter{Any: tags.Any, All: tags.All, None: tags.None}
	}
	if search.Exclude, err = parseIDs("exclude", body.Exclude); err != nil {
		return err
	}
	page := pages.Get().(*people.Page)
	defer pages.Put(page)
	if err := h.People.Search(c.Request().Context(), caller, search, page); err != nil {
		return err
	}
	return replyAppended(c, func(b []byte) []byte {
		b = appendNeighbours(append(b, `{"people":`...), page.People)
		return append(appendCursor(b, page.Next), '}')
	})
}

// appendNeighbours appends a list of api.Neighbour.
func appendNeighbours(b []byte, list []people.Neighbour) []byte {
	b = append(b, '[')
	var bucket []byte // nearly always the same as the last
	for i := range list {
		n := &list[i]
		if i > 0 {
			b = append(b, ',')
		}
		b = n.ID.Append(append(b, `{"id":"`...))
		if start := len(b); i > 0 && n.Bucket == list[i-1].Bucket {
			b = append(b, bucket...)
		} else {
			b = strconv.AppendInt(append(b, `","bucket_m":`...), int64(n.Bucket), 10)
			bucket = b[start:]
		}
		if n.Card != nil {
			b = append(append(b, `,"card":`...), n.Card...)
		}
		if n.Identity.Subject != "" {
			b = jsonout.String(append(b, `,"issuer":`...), n.Identity.Issuer)
			b = jsonout.String(append(b, `,"subject":`...), n.Identity.Subject)
		}
		b = append(b, '}')
	}
	return append(b, ']')
}

// appendCursor appends the next_cursor field, unless this is the last page.
func appendCursor(b, cursor []byte) []byte {
	if len(cursor) == 0 {
		return b
	}
	return append(append(append(b, `,"next_cursor":"`...), cursor...), '"')
}
