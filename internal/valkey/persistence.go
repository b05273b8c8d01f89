package valkey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"sync"

	driver "github.com/valkey-io/valkey-go"
)

// ErrPersistent means that a server reports that it writes its data to disk.
var ErrPersistent = errors.New("would write people's cloaked points to disk")

// Inspect looks again for a server that writes to disk, as one may join or be
// changed at any time. While there is one, every call fails.
func (c *Client) Inspect(ctx context.Context) error {
	_, err := c.inspect(ctx)
	if err != nil {
		c.refusal.Store(&err)
	} else if ctx.Err() == nil {
		c.refusal.Store(nil)
	}
	return err
}

// inspect asks every primary and replica. Unsure is why some gave no full answer.
func (c *Client) inspect(ctx context.Context) (unsure, refusal error) {
	if c.config.AllowPersistence {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*c.config.Timeout)
	defer cancel()
	c.inspecting.Lock()
	defer c.inspecting.Unlock()
	var (
		mu    sync.Mutex
		asked sync.WaitGroup
		seen  = map[string]bool{}
		visit func(addr string, server driver.Client)
	)
	visit = func(addr string, server driver.Client) {
		if seen[addr] {
			return
		}
		seen[addr] = true
		asked.Go(func() {
			r, err := c.ask(ctx, addr, server)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				unsure = errors.Join(unsure, fmt.Errorf("%s: %w", addr, err))
			}
			// A server that was caught is cleared only by its own answer to the same question.
			known := c.reports[addr]
			if known.info = cmp.Or(r.info, known.info); r.settings != nil {
				known.settings = r.settings
			}
			c.reports[addr] = known
			if fixes := known.fixes(); len(fixes) > 0 {
				refusal = errors.Join(refusal, fmt.Errorf("the Valkey server at %s %w; set %s there, or else valkey.allow_persistence here",
					addr, ErrPersistent, strings.Join(fixes, " and ")))
			}
			for _, match := range replicaLine.FindAllStringSubmatch(r.info, -1) {
				visit(net.JoinHostPort(match[1], match[2]), nil)
			}
		})
	}
	mu.Lock()
	for addr, server := range c.conn.Nodes() {
		visit(addr, server)
	}
	mu.Unlock()
	asked.Wait()
	return unsure, refusal
}

var replicaLine = regexp.MustCompile(`(?m)^slave\d+:ip=([^,]+),port=(\d+)`)

// report is what one server says of itself. Hosted ones often withhold the settings.
type report struct {
	info     string
	settings map[string]string
}

// ask connects for the occasion if server is nil.
func (c *Client) ask(ctx context.Context, addr string, server driver.Client) (r report, err error) {
	if server == nil {
		options := c.options
		options.InitAddress, options.ForceSingleClient = []string{addr}, true
		if server, err = driver.NewClient(options); err != nil {
			return r, err
		}
		defer server.Close()
	}
	results := server.DoMulti(ctx,
		server.B().Info().Section("persistence", "replication").Build(),
		server.B().ConfigGet().Parameter("save", "appendonly", "repl-diskless-sync", "repl-diskless-load").Build())
	info, err := results[0].ToString()
	if err == nil {
		r.info = info
	}
	settings, settingsErr := results[1].AsStrMap()
	if settingsErr == nil {
		r.settings = settings
	}
	return r, errors.Join(err, settingsErr)
}

// fixes lists the settings that would keep the server off the disk. By default a
// replica saves the copy that it starts from, even with snapshots off.
func (r report) fixes() (fixes []string) {
	if r.settings["save"] != "" {
		fixes = append(fixes, `save ""`)
	}
	if r.settings["appendonly"] == "yes" || strings.Contains(r.info, "aof_enabled:1") {
		fixes = append(fixes, "appendonly no")
	}
	if r.settings["repl-diskless-sync"] == "no" && replicaLine.MatchString(r.info) {
		fixes = append(fixes, "repl-diskless-sync yes")
	}
	if r.settings["repl-diskless-load"] == "disabled" && isReplica(r.info) {
		fixes = append(fixes, "repl-diskless-load swapdb")
	}
	return fixes
}

func isReplica(info string) bool { return strings.Contains(info, "role:slave") }
