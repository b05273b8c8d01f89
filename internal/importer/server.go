package importer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"nearby/api"
	"nearby/internal/geo"
	"nearby/internal/placefile"
	"nearby/internal/places"
)

// Collection is a collection on a running server.
type Collection struct {
	client *api.Client
	name   string
	// datum is that of the file. If it is empty, the server's own applies.
	datum geo.Datum
}

// Connect checks its arguments. It sends nothing yet.
func Connect(server, token, name string, datum geo.Datum) (*Collection, error) {
	if address, err := url.Parse(server); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--server must be a URL, such as http://127.0.0.1:8080")
	}
	if _, err := datum.Or(""); err != nil {
		return nil, err
	}
	if err := places.CheckCollection(name); err != nil {
		return nil, err
	}
	client, err := api.NewClient(server, api.WithRequestEditorFn(api.Bearer(token)), api.WithHTTPClient(&http.Client{Timeout: time.Minute}))
	return &Collection{client, name, datum}, err
}

// Send saves a plan's places a batch at a time. Each batch that progress hears of
// is durable, and sending the same plan again is harmless.
func (c *Collection) Send(ctx context.Context, plan *Plan, progress Progress) error {
	return c.batches(plan, progress, func(body []byte) error {
		return call(ctx, nil, func() (*http.Response, error) {
			return c.client.PutPlacesWithBody(ctx, c.name, "application/json", bytes.NewReader(body))
		})
	})
}

// SendWhole saves all of a plan's places or none. Progress hears of them as they are staged.
func (c *Collection) SendWhole(ctx context.Context, plan *Plan, progress Progress) error {
	var begun api.PlaceImport
	err := call(ctx, &begun, func() (*http.Response, error) {
		return c.client.BeginImport(ctx, api.ImportTarget{Collection: c.name})
	})
	if err == nil {
		err = c.batches(plan, progress, func(body []byte) error {
			return call(ctx, nil, func() (*http.Response, error) {
				return c.client.StageImportWithBody(ctx, begun.ID, "application/json", bytes.NewReader(body))
			})
		})
	}
	if err != nil {
		c.abort(ctx, begun.ID)
		return fmt.Errorf("nothing was imported: %w", err)
	}
	for left := (api.ImportProgress{PendingBatches: 1}); left.PendingBatches > 0; {
		if err := call(ctx, &left, func() (*http.Response, error) { return c.client.CommitImport(ctx, begun.ID) }); err != nil {
			return fmt.Errorf("the commit was cut short, so the server ends up with all the places or none; run the import again to be sure: %w", err)
		}
	}
	return nil
}

// abort only frees space sooner than the server would by itself.
func (c *Collection) abort(ctx context.Context, id string) {
	if id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = call(ctx, nil, func() (*http.Response, error) { return c.client.AbortImport(ctx, id) })
}

func (c *Collection) batches(plan *Plan, progress Progress, send func(body []byte) error) error {
	var body []byte
	count := 0
	flush := func() error {
		if count == 0 {
			return nil
		}
		if err := send(append(body[:len(body)-1], "]}"...)); err != nil {
			return err
		}
		progress(count)
		// A transport may still be reading the old body.
		body, count = make([]byte, 0, len(body)+1024), 0
		return nil
	}
	err := plan.Places(func(p places.Place) error {
		if count++; count == 1 {
			body = fmt.Appendf(body, `{"datum":%q,"places":[`, c.datum)
		}
		// The point is as the file wrote it, and the server converts it.
		body = append(p.AppendJSON(append(body, '{'), geo.WGS84), "},"...)
		// Escapes can make a place's JSON six times its size.
		if count == places.MaxBatch || len(body) > places.MaxBatchBytes-7*places.MaxPlaceBytes {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// Download reads the collection to disk, gives it to write, and returns its size.
func (c *Collection) Download(ctx context.Context, write func(placefile.Source) error) (count int, err error) {
	var plan Plan
	defer plan.Close()
	var ask api.PlaceListing
	if c.datum != "" {
		ask.Datum = new(api.Datum(c.datum))
	}
	for more := true; more; {
		var page struct {
			Places []places.Document `json:"places"`
			Next   string            `json:"next_cursor"`
		}
		if err := call(ctx, &page, func() (*http.Response, error) { return c.client.ListPlaces(ctx, c.name, ask) }); err != nil {
			return 0, err
		}
		for _, document := range page.Places {
			p, err := document.Place(geo.WGS84)
			if err == nil {
				err = plan.add(p, placefile.Location{})
			}
			if err != nil {
				return 0, err
			}
		}
		count, ask.Cursor, more = count+len(page.Places), page.Next, page.Next != ""
	}
	return count, write(plan.Places)
}

// call sends a request that is safe to repeat, and waits out a busy server.
func call(ctx context.Context, reply any, send func() (*http.Response, error)) error {
	const attempts, longestWait = 8, 60
	for attempt := 1; ; attempt++ {
		response, err := send()
		if err != nil {
			return fmt.Errorf("no answer from the server (is it running at --server?): %w", err)
		}
		err = receive(response, reply)
		seconds, unsaid := strconv.Atoi(response.Header.Get("Retry-After"))
		if err == nil || unsaid != nil || attempt == attempts {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Duration(min(seconds, longestWait)) * time.Second):
		}
	}
}

func receive(response *http.Response, reply any) error {
	defer response.Body.Close()
	body := json.NewDecoder(io.LimitReader(response.Body, 128<<20))
	var problem api.Problem
	switch status := response.StatusCode; {
	case status == http.StatusNoContent && reply == nil:
		return nil
	case status == http.StatusOK && reply != nil:
		return body.Decode(reply)
	case body.Decode(&problem) != nil || problem.Detail == "":
		return fmt.Errorf("the server answered %s, and not as Nearby does; check --server", response.Status)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("%s; set NEARBY_TOKEN to a token from: nearby token --subject importer --role service", problem.Detail)
	}
	return fmt.Errorf("the server refused: %s", problem.Detail)
}
