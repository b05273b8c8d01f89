// Package webhook tells the app of events, as Standard Webhooks, from a durable
// outbox. Delivery is at least once, and in no promised order.
package webhook

import (
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"nearby/internal/abuse"
	"nearby/internal/consent"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// Type names a kind of event.
type Type string

// The types.
const (
	SignalRaised     Type = "signal.raised"
	ReportFiled      Type = "report.filed"
	ConsentWithdrawn Type = "consent.withdrawn"
	PersonErased     Type = "person.erased"
)

// Types lists them all.
var Types = []Type{SignalRaised, ReportFiled, ConsentWithdrawn, PersonErased}

// Event is the body of a message.
type Event struct {
	Type Type      `json:"type"`
	At   time.Time `json:"timestamp"`
	Data Data      `json:"data"`
}

// Data names one person, by opaque id. All its text comes from fixed lists.
type Data struct {
	Person  person.ID       `json:"person"`
	Kind    abuse.Kind      `json:"kind,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Case    uint64          `json:"case,omitempty"`
	Purpose consent.Purpose `json:"purpose,omitempty"`
	Actor   consent.Role    `json:"actor,omitempty"`
}

type message struct {
	ID       string          `json:"id"`
	Created  time.Time       `json:"created"`
	Attempts int             `json:"attempts,omitempty"`
	Body     json.RawMessage `json:"body"`
}

func (m *message) key(due time.Time) []byte { return append(store.AppendTime(nil, due), m.ID...) }

const (
	// messages is keyed by when each is next due. A lease is a due time put off.
	messages = store.Table[message]("outbox")
	outcomes = store.Table[Outcome]("outbox_outcomes")

	backlogCounter, deliveredCounter, droppedCounter = "outbox/backlog", "outbox/delivered", "outbox/dropped"
)

var outcomeKey = []byte("last")

// Outbox keeps events until the app has taken them.
type Outbox struct {
	config  Config
	db      store.DB
	now     func() time.Time
	log     *slog.Logger
	client  *http.Client
	signers []*standardwebhooks.Webhook
	failing atomic.Bool
}

// New returns the outbox in a store.
func New(c Config, db store.DB, now func() time.Time, log *slog.Logger) (*Outbox, error) {
	o := &Outbox{config: c, db: db, now: now, log: log}
	if c.URL == "" {
		return o, nil
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = batchSize
	o.client = &http.Client{Transport: transport, Timeout: c.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	keys, err := c.keys()
	for _, key := range keys {
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		o.signers = append(o.signers, signer)
	}
	return o, err
}

// Add queues an event, in the transaction that makes it true.
func (o *Outbox) Add(w store.Writer, e Event) error {
	if o.config.URL == "" || (len(o.config.Events) > 0 && !slices.Contains(o.config.Events, e.Type)) {
		return nil
	}
	e.At = e.At.UTC()
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	m := message{ID: "msg_" + rand.Text(), Created: o.now().UTC(), Body: body}
	if err := messages.Put(w, m.key(m.Created), m); err != nil {
		return err
	}
	return w.Add(backlogCounter, 1)
}

// Witness queues the withdrawals and the erasure in a change of record.
func (o *Outbox) Witness(w store.Writer, c *roster.Change) error {
	for _, p := range consent.Purposes {
		if !c.Withdrew(p) {
			continue
		}
		if err := o.Add(w, Event{ConsentWithdrawn, c.At, Data{Person: c.ID, Purpose: p, Actor: c.By.Actor}}); err != nil {
			return err
		}
	}
	if !c.Erased || c.Before.Identity == (person.Identity{}) {
		return nil
	}
	return o.Add(w, Event{PersonErased, c.At, Data{Person: c.ID, Actor: c.By.Actor}})
}

// Outcome is how delivery last went.
type Outcome struct {
	LastSuccess time.Time `json:"last_success_at,omitzero"`
	LastFailure time.Time `json:"last_failure_at,omitzero"`
	LastError   string    `json:"last_error,omitempty"`
}

// Health is the state of the outbox. It names nobody.
type Health struct {
	Configured bool  `json:"configured"`
	Backlog    int64 `json:"backlog"`
	Delivered  int64 `json:"delivered"`
	// Dropped counts the messages whose lifetime ran out.
	Dropped int64 `json:"dropped"`
	Outcome
}

// Health reads the state of the outbox.
func (o *Outbox) Health(r store.Reader) (Health, error) {
	counters, err := r.Counters("outbox/")
	if err != nil {
		return Health{}, err
	}
	outcome, _, err := outcomes.Get(r, outcomeKey)
	return Health{o.config.URL != "", counters[backlogCounter], counters[deliveredCounter], counters[droppedCounter], outcome}, err
}
