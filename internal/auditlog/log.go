// Package auditlog keeps the record of what staff read and did. Entries form a
// chain under a key that is not in the store, and name people by opaque id alone.
package auditlog

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	"nearby/internal/authz"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/store"
)

// Action names what a member of staff did.
type Action string

// The actions.
const (
	ListSignals   Action = "signals.list"
	ListCases     Action = "cases.list"
	ReadCase      Action = "case.read"
	DismissCase   Action = "case.dismiss"
	ActionCase    Action = "case.action"
	ReopenCase    Action = "case.reopen"
	LookUp        Action = "person.look_up"
	ReadPerson    Action = "person.read"
	ReadTimeline  Action = "person.read_timeline"
	Explain       Action = "person.explain"
	Suspend       Action = "person.suspend"
	Unsuspend     Action = "person.unsuspend"
	Hide          Action = "person.hide"
	Unhide        Action = "person.unhide"
	Export        Action = "person.export"
	Erase         Action = "person.erase"
	ReadConsents  Action = "consent.read"
	Withdraw      Action = "consent.withdraw"
	PublishNotice Action = "notice.publish"
	ExportLedger  Action = "ledger.export"
	ListAudit     Action = "audit.list"
	VerifyAudit   Action = "audit.verify"
	Compact       Action = "store.compact"
	PutPlaces     Action = "places.put"
	DeletePlace   Action = "places.delete"
	DropPlaces    Action = "places.drop"
	ImportPlaces  Action = "places.import"
)

// Deed is what an entry says was done.
type Deed struct {
	Action Action `json:"action"`
	// Person is whom it was about, and Others whom else it showed.
	Person person.ID   `json:"person,omitzero"`
	Others []person.ID `json:"others,omitempty"`
	// Detail is made by the server, such as a purpose or a case's number. It is never free text.
	Detail string `json:"detail,omitempty"`
}

// Entry is one line of the log.
type Entry struct {
	Number uint64    `json:"number"`
	At     time.Time `json:"at"`
	Actor  person.ID `json:"actor"`
	// ActorName is issuer:subject. It is kept outside the chain, and is empty once that account is erased.
	ActorName string   `json:"actor_name,omitempty"`
	Roles     []string `json:"roles"`
	Deed
}

const (
	// entries is keyed by number. A value is the entry's hash, the hash before it, and its JSON.
	entries = store.Table[Entry]("audit")
	// index leads from an actor, a person or both to entries.
	index store.Name = "audit_index"
	// ends holds the newest entry, and the last that retention removed.
	ends  = store.Table[end]("audit_ends")
	names = store.Table[person.Identity]("audit_names")

	head, start = "head", "start"
	hashSize    = 32
)

// end marks one end of the chain. Its seal is found nowhere else, so an earlier
// entry cannot be passed off as the newest.
type end struct {
	Number uint64 `json:"number"`
	Hash   []byte `json:"hash"`
	Seal   []byte `json:"seal"`
}

// Log is the audit log of one store.
type Log struct {
	db   store.DB
	keys *privacy.Keys
	mac  *privacy.Hasher
}

// New returns the log in a store.
func New(db store.DB, keys *privacy.Keys) *Log { return &Log{db, keys, keys.Hasher("audit log")} }

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

func (l *Log) sum(use string, key, data []byte) []byte {
	sum := l.mac.Sum(slices.Concat([]byte(use), []byte{0}, key, data))
	return sum[:]
}

func (l *Log) putEnd(w store.Writer, which string, number uint64, hash []byte) error {
	return ends.Put(w, []byte(which), end{number, hash, l.sum(which, numberKey(number), hash)})
}

// end returns one end of the chain, and whether it is as the log left it.
func (l *Log) end(r store.Reader, which string) (e end, sound bool, err error) {
	values, err := r.Get(ends.Name(), []byte(which))
	if err != nil || values[0] == nil {
		return end{Hash: make([]byte, hashSize)}, true, err
	}
	e, _ = ends.Decode(values[0]) // a damaged mark fails its seal
	return e, bytes.Equal(e.Seal, l.sum(which, numberKey(e.Number), e.Hash)), nil
}

// Append adds an entry, in the transaction of the deed itself.
func (l *Log) Append(w store.Writer, by authz.Caller, deed Deed, now time.Time) error {
	last, sound, err := l.end(w, head)
	if err != nil {
		return err
	}
	newest, err := entries.Keys(w, store.Range{Reverse: true, Limit: 1})
	if err != nil {
		return err
	}
	if len(newest) > 0 && bytes.Compare(newest[0], numberKey(last.Number)) > 0 {
		last.Number, sound = numberOf(newest[0]), false
	}
	if !sound {
		// Work goes on, but the break is chained in for good, not signed over.
		last.Hash = bytes.Repeat([]byte{0xff}, hashSize)
	}
	others := slices.Compact(slices.SortedFunc(slices.Values(deed.Others), person.ID.Compare))
	deed.Others = slices.DeleteFunc(others, func(id person.ID) bool { return id.IsZero() || id == deed.Person })
	e := Entry{Number: last.Number + 1, At: now.UTC(), Actor: by.ID, Roles: by.Roles.Names(), Deed: deed}
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	key, body := numberKey(e.Number), slices.Concat(last.Hash, text)
	hash := l.sum("entry", key, body)
	if err := w.Put(entries.Name(), key, slices.Concat(hash, body)); err != nil {
		return err
	}
	for _, entry := range e.indexKeys() {
		if err := w.Put(index, entry, key); err != nil {
			return err
		}
	}
	if err := names.Put(w, by.ID[:], by.Identity); err != nil {
		return err
	}
	return l.putEnd(w, head, e.Number, hash)
}

// numberOf reads a key, which someone may have tampered with.
func numberOf(key []byte) uint64 {
	var number [8]byte
	copy(number[:], key)
	return binary.BigEndian.Uint64(number[:])
}

func decode(row store.Row) (Entry, error) {
	return entries.Decode(row.Value[min(2*hashSize, len(row.Value)):])
}

// Filter narrows a list to one member of staff, to the deeds about one person, or to both.
type Filter struct{ Actor, Person person.ID }

func (f Filter) prefix() []byte { return slices.Concat(f.Actor[:], f.Person[:]) }

func (e *Entry) indexKeys() [][]byte {
	filters := []Filter{{Actor: e.Actor}}
	if !e.Person.IsZero() {
		filters = append(filters, Filter{Person: e.Person}, Filter{e.Actor, e.Person})
	}
	keys := make([][]byte, len(filters))
	for i, f := range filters {
		keys[i] = binary.BigEndian.AppendUint64(f.prefix(), e.Number)
	}
	return keys
}

// Page is part of the log, newest first.
type Page struct {
	Entries []Entry `json:"entries"`
	Next    string  `json:"next_cursor,omitempty"`
}

// List returns a page of entries. It checks none of them: Verify does.
func (l *Log) List(r store.Reader, f Filter, p store.Page) (page Page, err error) {
	var rows []store.Row
	if f == (Filter{}) {
		rows, page.Next, err = p.Read(r, entries.Name(), store.Range{Reverse: true})
	} else if rows, page.Next, err = p.Read(r, index, store.Range{Prefix: f.prefix(), Reverse: true}); err == nil {
		rows, err = store.Pointed(r, entries.Name(), rows)
	}
	if err != nil {
		return Page{}, err
	}
	page.Entries = make([]Entry, len(rows))
	named := map[person.ID]string{}
	for i, row := range rows {
		e, err := decode(row)
		if err != nil {
			e = Entry{Number: numberOf(row.Key), Roles: []string{}, Deed: Deed{Action: "unreadable"}}
		}
		if _, seen := named[e.Actor]; !seen {
			if named[e.Actor], err = l.Name(r, e.Actor); err != nil {
				return Page{}, err
			}
		}
		e.ActorName = named[e.Actor]
		page.Entries[i] = e
	}
	return page, nil
}

// Name returns a member of staff as issuer:subject, or nothing if the log does
// not know them. A name that does not hash to the id is forged, and is not given.
func (l *Log) Name(r store.Reader, actor person.ID) (string, error) {
	who, found, err := names.Get(r, actor[:])
	if !found || l.keys.PersonID(who) != actor {
		return "", err
	}
	return who.Issuer + ":" + who.Subject, nil
}

// Forget drops the name of a member of staff whose account is erased. Their
// entries stay, and looking up their subject still gives the id.
func Forget(w store.Writer, id person.ID) error { return names.Delete(w, id[:]) }
