package people

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// The limits on what a person can store.
const (
	MaxTags      = 16
	MaxTagLength = 64   // characters
	MaxCardSize  = 1024 // bytes of compact JSON
	MaxCardDepth = 8
)

// Patch changes the settings that it names.
type Patch struct {
	Hidden *bool
	// PausedUntil ends a pause if it points to the zero time.
	PausedUntil *time.Time
	Precision   *privacy.Precision
	Tags        *[]string
	// Card is a JSON object, or null to remove it.
	Card json.RawMessage
}

// Update changes the caller's settings. Others see the effect before it returns.
func (s *Service) Update(ctx context.Context, caller authz.Caller, p Patch) (Account, error) {
	kind := ratelimit.Request
	if p.Hidden != nil && *p.Hidden || p.PausedUntil != nil && !p.PausedUntil.IsZero() {
		kind = ratelimit.Protect
	}
	record, err := s.edit(ctx, &caller, kind, func(_ store.Writer, c *roster.Change) error {
		Enrol(c, &caller)
		return p.apply(&c.After.Settings, c.At)
	})
	if err != nil {
		return Account{}, err
	}
	account, _ := s.account(ctx, caller.ID, &record) // the change holds even while presence is down
	return account, nil
}

func (p *Patch) apply(to *roster.Settings, now time.Time) (err error) {
	if p.Hidden != nil {
		to.Hidden = *p.Hidden
	}
	if p.Precision != nil {
		to.Precision = *p.Precision
	}
	if p.PausedUntil != nil {
		// A phone whose clock is behind must not think that it has paused.
		if until := *p.PausedUntil; !until.IsZero() && (!until.After(now) || until.After(now.AddDate(1, 0, 0))) {
			return fault.Field("paused_until", "must be within the next year, or null to end a pause")
		}
		to.PausedUntil = p.PausedUntil.UTC()
	}
	if p.Tags != nil {
		if to.Tags, err = cleanTags(*p.Tags); err != nil {
			return err
		}
	}
	if p.Card != nil {
		to.Card, err = cleanCard(p.Card)
	}
	return err
}

// cleanTags returns the tags sorted, each once.
func cleanTags(tags []string) ([]string, error) {
	if len(tags) > MaxTags {
		return nil, fault.Field("tags", "must be at most %d to a list", MaxTags)
	}
	if slices.ContainsFunc(tags, func(tag string) bool { return !isLabel(tag, MaxTagLength) }) {
		return nil, fault.Field("tags", "must each be 1 to %d characters, none of them a control character", MaxTagLength)
	}
	return slices.Compact(slices.Sorted(slices.Values(tags))), nil
}

func isLabel(text string, maxLength int) bool {
	return text != "" && utf8.RuneCountInString(text) <= maxLength && !strings.ContainsFunc(text, unicode.IsControl)
}

// cleanCard returns the card as it is stored and sent. It is encoded anew, so
// that half of a surrogate pair or a repeated key in one person's card cannot
// break the parser that reads a neighbour's whole reply.
func cleanCard(raw json.RawMessage) (json.RawMessage, error) {
	var compact bytes.Buffer
	if json.Compact(&compact, raw) == nil && compact.Len() > MaxCardSize {
		return nil, fault.Field("card", "must be at most %d bytes of JSON", MaxCardSize)
	}
	var card map[string]any
	decoder := json.NewDecoder(&compact)
	decoder.UseNumber()
	switch {
	case decoder.Decode(&card) != nil:
		return nil, fault.Field("card", "must be a JSON object, or null to remove it")
	case card == nil:
		return nil, nil
	case !plain(card, MaxCardDepth):
		return nil, fault.Field("card", "must be nested at most %d deep, with numbers that fit 64 bits", MaxCardDepth)
	}
	return json.Marshal(card)
}

// plain reports whether any parser can take a decoded value.
func plain(value any, levels int) bool {
	odd := func(item any) bool { return !plain(item, levels-1) }
	switch v := value.(type) {
	case map[string]any:
		return levels > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(v)), odd)
	case []any:
		return levels > 0 && !slices.ContainsFunc(v, odd)
	case json.Number:
		_, err := v.Float64()
		return err == nil
	}
	return true
}
