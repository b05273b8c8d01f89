// Package consent keeps the notices that people agree to, and the append-only
// ledger of who agreed to which. Nobody has consented until they say so.
package consent

import (
	"context"
	"encoding/binary"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"nearby/internal/fault"
	"nearby/internal/store"
)

// Purpose is one use of a position, which needs its own consent.
type Purpose string

// The purposes.
const (
	Nearby  Purpose = "nearby"
	Shake   Purpose = "shake"
	Courier Purpose = "courier"
)

// Purposes lists them all.
var Purposes = []Purpose{Nearby, Shake, Courier}

// ParsePurpose refuses a name that is not a purpose.
func ParsePurpose(name string) (Purpose, error) {
	if p := Purpose(name); slices.Contains(Purposes, p) {
		return p, nil
	}
	return "", fault.New(fault.NotFound, "unknown_purpose", "the purposes are nearby, shake and courier")
}

// Notice is what a person is shown when they are asked for consent.
type Notice struct {
	Purpose Purpose `json:"purpose"`
	Version string  `json:"version"`
	// Number orders a purpose's notices, from 1.
	Number uint32 `json:"number"`
	Text   string `json:"text"`
	// Reconsent says that consent to earlier notices no longer counts.
	Reconsent   bool      `json:"reconsent"`
	PublishedAt time.Time `json:"published_at,omitzero"`
}

// MaxNoticeLength is the longest text of a notice, in characters.
const MaxNoticeLength = 10_000

// firstTexts are the notices of version 1, which every store begins with.
var firstTexts = map[Purpose]string{
	Nearby: "While this is on, people near you can see that you are around, and roughly how far away. " +
		"They are shown a spot some way from where you are, so they can learn your neighbourhood. You can turn it off at any time.",
	Shake: "When you shake, people near you who shake at the same moment can see you, and roughly how far away you are. " +
		"You can turn this off at any time.",
	Courier: "While you are on shift, dispatch sees your exact position, and so does a customer while you carry their order. " +
		"Others see only roughly how far away you are. You can turn this off at any time.",
}

var (
	noticeTable   = store.Table[Notice]("notices")
	versionFormat = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,31}$`)
)

// Notices holds every notice in memory, in step with the store.
type Notices struct {
	byPurpose atomic.Pointer[map[Purpose][]Notice]
}

// LoadNotices reads the notices, and follows those published later.
func LoadNotices(ctx context.Context, db store.DB) (*Notices, error) {
	n, first := new(Notices), map[Purpose][]Notice{}
	for purpose, text := range firstTexts {
		first[purpose] = []Notice{{Purpose: purpose, Version: "1", Number: 1, Text: text}}
	}
	n.byPurpose.Store(&first)
	// Notices are only ever added, so a reset has nothing to take back.
	return n, db.Follow(ctx, noticeTable.Name(), store.Follower{Replay: true, Reset: func() {}, Apply: n.apply})
}

func (n *Notices) apply(_, value []byte) error {
	notice, err := noticeTable.Decode(value)
	if err != nil {
		return err
	}
	all := maps.Clone(*n.byPurpose.Load())
	list := all[notice.Purpose]
	at, known := slices.BinarySearchFunc(list, notice.Number, func(a Notice, number uint32) int { return int(a.Number) - int(number) })
	if !known {
		all[notice.Purpose] = slices.Insert(slices.Clone(list), at, notice)
		n.byPurpose.Store(&all)
	}
	return nil
}

// Of returns a purpose's notices, oldest first. The slice must not be changed.
func (n *Notices) Of(p Purpose) []Notice { return (*n.byPurpose.Load())[p] }

// Current returns the notice to show.
func (n *Notices) Current(p Purpose) Notice {
	list := n.Of(p)
	return list[len(list)-1]
}

// Required returns the number of the oldest notice whose consent still counts.
func (n *Notices) Required(p Purpose) uint32 {
	list := n.Of(p)
	for i := len(list) - 1; i > 0; i-- {
		if list[i].Reconsent {
			return list[i].Number
		}
	}
	return 1
}

// Accept returns the grant for agreeing to a version now, if that still counts.
func (n *Notices) Accept(p Purpose, version string, now time.Time) (Grant, error) {
	for _, notice := range n.Of(p) {
		if notice.Version == version && notice.Number >= n.Required(p) {
			return Grant{Version: version, Number: notice.Number, At: now.UTC()}, nil
		}
	}
	err := fault.Field("notice_version", "must name a notice in force; the current one is %q", n.Current(p).Version)
	err.Code = "notice_not_in_force"
	return Grant{}, err
}

// Publish adds a notice after the others of its purpose, and returns it numbered.
func Publish(w store.Writer, notice Notice, now time.Time) (Notice, error) {
	if _, err := ParsePurpose(string(notice.Purpose)); err != nil {
		return Notice{}, err
	}
	if !versionFormat.MatchString(notice.Version) {
		return Notice{}, fault.Field("version", "must be 1 to 32 letters, digits, dots, hyphens or underscores")
	}
	if strings.TrimSpace(notice.Text) == "" || utf8.RuneCountInString(notice.Text) > MaxNoticeLength {
		return Notice{}, fault.Field("text", "must be 1 to %d characters", MaxNoticeLength)
	}
	prefix := []byte(notice.Purpose + "/")
	earlier, err := noticeTable.List(w, store.Range{Prefix: prefix})
	if err != nil {
		return Notice{}, err
	}
	if notice.Version == "1" || slices.ContainsFunc(earlier, func(e Notice) bool { return e.Version == notice.Version }) {
		return Notice{}, fault.New(fault.Conflict, "version_taken", "a notice cannot be changed once published; choose a new version")
	}
	notice.Number, notice.PublishedAt = uint32(len(earlier))+2, now.UTC()
	return notice, noticeTable.Put(w, binary.BigEndian.AppendUint32(prefix, notice.Number), notice)
}
