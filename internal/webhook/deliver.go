package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"nearby/internal/store"
)

const (
	batchSize = 16
	// leaseMargin is how long past the timeout a node has to record an attempt.
	leaseMargin            = 30 * time.Second
	firstWait, longestWait = 5 * time.Second, time.Hour
)

// attempt is a message that this node holds the lease on.
type attempt struct {
	message
	leased []byte
	err    error
}

// Deliver sends what is due, until none is left or a whole batch fails. Any
// number of nodes may run it at once.
func (o *Outbox) Deliver(ctx context.Context) error {
	for more := o.client != nil; more; {
		batch, err := o.lease(ctx)
		if err != nil || len(batch) == 0 {
			return err
		}
		var sending sync.WaitGroup
		for _, a := range batch {
			sending.Go(func() { a.err = o.send(ctx, &a.message) })
		}
		sending.Wait()
		// What the app took must be recorded even at shutdown.
		if err := o.db.Update(context.WithoutCancel(ctx), func(w store.Writer) error { return o.settle(w, batch) }); err != nil {
			return err
		}
		more = slices.ContainsFunc(batch, func(a *attempt) bool { return a.err == nil })
		if wasFailing := o.failing.Swap(!more); !more && !wasFailing && ctx.Err() == nil {
			o.log.Warn("the webhook endpoint is failing; messages will be tried again", "error", batch[0].err)
		}
	}
	return nil
}

// lease puts off the messages that are due, so that no other node takes them
// unless this one dies.
func (o *Outbox) lease(ctx context.Context) (batch []*attempt, err error) {
	now := o.now()
	due := func(r store.Reader, limit int) ([]store.Row, error) {
		rows, err := store.Rows(r, messages.Name(), store.Range{Limit: limit})
		for later := store.AppendTime(nil, now.Add(1)); len(rows) > 0 && bytes.Compare(rows[len(rows)-1].Key, later) >= 0; {
			rows = rows[:len(rows)-1]
		}
		return rows, err
	}
	var first []store.Row
	if err := o.db.View(ctx, func(r store.Reader) (err error) { first, err = due(r, 1); return err }); len(first) == 0 {
		return nil, err
	}
	err = o.db.Update(ctx, func(w store.Writer) error {
		batch = nil
		rows, err := due(w, batchSize)
		if err != nil {
			return err
		}
		for _, row := range rows {
			m, err := messages.Decode(row.Value)
			if err != nil {
				return err
			}
			m.Attempts++
			a := &attempt{message: m, leased: m.key(now.Add(o.config.Timeout + leaseMargin))}
			if err := errors.Join(messages.Delete(w, row.Key), messages.Put(w, a.leased, m)); err != nil {
				return err
			}
			batch = append(batch, a)
		}
		return nil
	})
	return batch, err
}

func (o *Outbox) send(ctx context.Context, m *message) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, o.config.URL, bytes.NewReader(m.Body))
	if err != nil {
		return err
	}
	now, signatures := o.now(), make([]string, len(o.signers))
	for i, signer := range o.signers {
		if signatures[i], err = signer.Sign(m.ID, now, m.Body); err != nil {
			return err
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	response, err := o.client.Do(request)
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err // the URL may hold a token
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // only so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the endpoint answered %d", response.StatusCode)
	}
	return nil
}

func (o *Outbox) settle(w store.Writer, batch []*attempt) error {
	now := o.now().UTC()
	outcome, _, err := outcomes.Get(w, outcomeKey)
	if err != nil {
		return err
	}
	for _, a := range batch {
		_, held, err := messages.Get(w, a.leased)
		switch {
		case !held: // the lease ran out, and the message is another node's
		case a.err == nil:
			outcome.LastSuccess, err = now, remove(w, a.leased, deliveredCounter)
		default:
			outcome.LastFailure, outcome.LastError = now, a.err.Error()
			err = errors.Join(messages.Delete(w, a.leased), messages.Put(w, a.key(now.Add(backoff(a.Attempts))), a.message))
		}
		if err != nil {
			return err
		}
	}
	return outcomes.Put(w, outcomeKey, outcome)
}

// backoff doubles, less up to a quarter so that retries spread out.
func backoff(attempts int) time.Duration {
	wait := min(firstWait<<min(attempts-1, 16), longestWait)
	return wait - rand.N(wait/4)
}

func remove(w store.Writer, key []byte, counter string) error {
	return errors.Join(messages.Delete(w, key), w.Add(backlogCounter, -1), w.Add(counter, 1))
}

// Prune drops the messages whose lifetime has run out, even if no endpoint is set any more.
func (o *Outbox) Prune(ctx context.Context) error {
	cutoff := o.now().Add(-o.config.Lifetime)
	return store.Sweep(ctx, o.db, messages.Name(), store.Range{}, func(rows []store.Row) error {
		var old []store.Row
		for _, row := range rows {
			if m, err := messages.Decode(row.Value); err != nil || m.Created.Before(cutoff) {
				old = append(old, store.Row{Value: row.Key})
			}
		}
		if len(old) == 0 {
			return nil
		}
		o.log.Error("webhooks are being dropped: the endpoint did not take them within webhooks.lifetime", "count", len(old))
		return o.db.Update(ctx, func(w store.Writer) error {
			left, err := store.Pointed(w, messages.Name(), old)
			for i := 0; i < len(left) && err == nil; i++ {
				err = remove(w, left[i].Key, droppedCounter)
			}
			return err
		})
	})
}
