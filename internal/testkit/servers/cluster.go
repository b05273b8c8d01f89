package servers

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/valkey-io/valkey-go"
)

// Cluster is a Valkey or Redis Cluster that keeps nothing on disk. It begins with
// its primaries first, and then their replicas in the same order.
type Cluster struct{ Servers []*Valkey }

// StartCluster starts primaries with so many replicas each, and waits until all
// agree on that. Args go to every server.
func StartCluster(ctx context.Context, primaries, replicas int, args ...string) (*Cluster, error) {
	program, err := ValkeyProgram()
	if err != nil {
		return nil, err
	}
	return StartClusterProgram(ctx, program, primaries, replicas, args...)
}

// StartClusterProgram is StartCluster with a given program.
func StartClusterProgram(ctx context.Context, program string, primaries, replicas int, args ...string) (*Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	c := new(Cluster)
	if err := c.form(ctx, program, primaries, replicas, args); err != nil {
		return nil, errors.Join(fmt.Errorf("start a cluster: %w", err), c.Close())
	}
	return c, nil
}

func (c *Cluster) form(ctx context.Context, program string, primaries, replicas int, args []string) error {
	var buses []string
	for range primaries * (1 + replicas) {
		// The bus listens where the server does, which is loopback.
		bus, err := FreePort()
		if err != nil {
			return err
		}
		buses = append(buses, strconv.Itoa(bus))
		v, err := StartValkeyProgram(ctx, program, append([]string{
			"--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(bus), "--hz", "50",
			"--repl-diskless-sync", "yes", "--repl-diskless-sync-delay", "0", "--repl-diskless-load", "swapdb",
			"--repl-ping-replica-period", "1",
		}, args...)...)
		if err != nil {
			return err
		}
		c.Servers = append(c.Servers, v)
	}
	var steps error
	do := func(v *Valkey, words ...string) string {
		reply, err := v.Do(ctx, words...)
		steps = errors.Join(steps, err)
		return reply
	}
	const slots = 16384
	for i, v := range c.Servers {
		do(v, "CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		if i < primaries {
			do(v, "CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slots/primaries), strconv.Itoa((i+1)*slots/primaries-1))
		}
	}
	for i, v := range c.Servers {
		for j, other := range c.Servers[:i] {
			do(v, "CLUSTER", "MEET", "127.0.0.1", strconv.Itoa(other.port), buses[j])
		}
	}
	for i := primaries; i < len(c.Servers) && steps == nil; i++ {
		primary := do(c.Servers[i%primaries], "CLUSTER", "MYID")
		steps = errors.Join(steps, poll(ctx, func() error {
			_, err := c.Servers[i].Do(ctx, "CLUSTER", "REPLICATE", primary)
			return err
		}))
	}
	if steps != nil {
		return steps
	}
	return c.Settle(ctx)
}

// Settle waits until every running server serves, and every replica is in step.
func (c *Cluster) Settle(ctx context.Context) error {
	for _, v := range c.Servers {
		err := poll(ctx, func() error {
			if v.PID() == 0 {
				return nil
			}
			state, err := v.Do(ctx, "CLUSTER", "INFO")
			replication, _ := v.Do(ctx, "INFO", "replication")
			if !strings.Contains(state, "cluster_state:ok") || strings.Contains(replication, "master_link_status:down") {
				return errors.Join(fmt.Errorf("the server at %s is not ready", v.Addr()), err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func poll(ctx context.Context, try func() error) error {
	for {
		err := try()
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Do sends a command on a connection of its own, and returns its reply as text.
func (v *Valkey) Do(ctx context.Context, words ...string) (string, error) {
	client, err := valkey.NewClient(valkey.ClientOption{
		InitAddress: []string{v.Addr()}, ForceSingleClient: true, DisableCache: true, DisableRetry: true,
		PipelineMultiplex: -1, ReadBufferEachConn: 4096, WriteBufferEachConn: 4096,
	})
	if err != nil {
		return "", err
	}
	defer client.Close()
	reply, err := client.Do(ctx, client.B().Arbitrary(words...).Build()).ToAny()
	return fmt.Sprint(reply), err
}

// Primaries returns the running servers that are primaries now.
func (c *Cluster) Primaries(ctx context.Context) (primaries []*Valkey) {
	for _, v := range c.Servers {
		if v.PID() == 0 {
			continue
		}
		if info, _ := v.Do(ctx, "INFO", "replication"); strings.Contains(info, "role:master") {
			primaries = append(primaries, v)
		}
	}
	return primaries
}

// URL returns the cluster's address as a client takes it, naming every server.
func (c *Cluster) URL() string {
	var others []string
	for _, v := range c.Servers[1:] {
		others = append(others, "addr="+v.Addr())
	}
	return c.Servers[0].URL() + "?" + strings.Join(others, "&")
}

// Close ends every server.
func (c *Cluster) Close() (problems error) {
	for _, v := range c.Servers {
		problems = errors.Join(problems, v.Close())
	}
	return problems
}

// NewCluster starts three primaries with a replica each, for a test that harms them.
func NewCluster(tb testing.TB, args ...string) *Cluster {
	tb.Helper()
	c, err := StartCluster(tb.Context(), 3, 1, args...)
	Require(tb, err)
	tb.Cleanup(func() { Require(tb, c.Close()) })
	return c
}

// sharedCluster lasts until the test binary exits.
var sharedCluster = sync.OnceValues(func() (*Cluster, error) { return StartCluster(context.Background(), 3, 1) })

// SharedCluster returns three primaries with a replica each, which the test binary shares.
func SharedCluster(tb testing.TB) *Cluster {
	tb.Helper()
	c, err := sharedCluster()
	Require(tb, err)
	return c
}
