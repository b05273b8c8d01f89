package staff

import (
	"time"

	"nearby/internal/fault"
)

// Span reads a date as the whole of that day in UTC, or an RFC 3339 time as an
// instant: first <= t < end. Both are zero for empty text.
func Span(field, text string) (first, end time.Time, err error) {
	if text == "" {
		return first, end, nil
	}
	if first, err = time.Parse(time.DateOnly, text); err == nil {
		end = first.AddDate(0, 0, 1)
	} else if first, err = time.Parse(time.RFC3339, text); err == nil {
		end = first.Add(time.Nanosecond)
	}
	if err != nil || first.Unix() < 0 {
		return time.Time{}, time.Time{}, fault.Field(field, "must be a date such as 2030-01-31, or a time such as 2030-01-31T18:00:00Z, from 1970 on")
	}
	return first, end, nil
}
