package people

import (
	"bytes"
	"context"
	"encoding/json"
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
	return s.account(ctx, caller.ID, &record)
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

// cleanCard returns the card as it is stored and sent: compact, with markup
// escaped, so that a reply can include it as it is.
func cleanCard(raw json.RawMessage) (json.RawMessage, error) {
	var compact, escaped bytes.Buffer
	err := json.Compact(&compact, raw)
	switch card := compact.Bytes(); {
	case string(card) == "null":
		return nil, nil
	case err != nil || card[0] != '{' || !utf8.Valid(card):
		return nil, fault.Field("card", "must be a JSON object in UTF-8, or null to remove it")
	case len(card) > MaxCardSize:
		return nil, fault.Field("card", "must be at most %d bytes of JSON", MaxCardSize)
	case depth(card) > MaxCardDepth:
		return nil, fault.Field("card", "must be nested at most %d deep", MaxCardDepth)
	}
	json.HTMLEscape(&escaped, compact.Bytes())
	return escaped.Bytes(), nil
}

// depth returns how deeply valid JSON nests.
func depth(document []byte) (deepest int) {
	decoder, level := json.NewDecoder(bytes.NewReader(document)), 0
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token {
		case json.Delim('{'), json.Delim('['):
			level++
		case json.Delim('}'), json.Delim(']'):
			level--
		}
		deepest = max(deepest, level)
	}
	return deepest
}
