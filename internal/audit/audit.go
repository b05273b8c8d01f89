// Package audit measures how well a configuration hides positions. It tries the
// published ways of locating people on simulated ones, under Nearby's cloak and
// under the usual schemes. The only server it talks to is one that it starts.
package audit

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"nearby/internal/privacy"
)

// The limits on the size of a run, for each latitude.
const (
	minHomes, maxHomes     = 500, 50_000
	minTargets, maxTargets = 20, 1000
)

// Options says what to audit, and how thoroughly.
type Options struct {
	Privacy privacy.Config
	// Homes is how many people are watched for a year, at each latitude.
	Homes int
	// Targets is how many people are probed through the API, at each latitude.
	Targets int
	// Seed decides the people, and the secret of the methods that call the cloak
	// directly. The server always has a fresh secret.
	Seed uint64
	// Progress, if set, is told of each stage. It returns what to call, from any
	// goroutine, after each of the stage's steps.
	Progress func(stage string, steps int) (step func())
}

func (o Options) validate() error {
	problems := []error{o.Privacy.Validate()}
	if o.Homes < minHomes || o.Homes > maxHomes {
		problems = append(problems, fmt.Errorf("homes must be from %d to %d, not %d", minHomes, maxHomes, o.Homes))
	}
	if o.Targets < minTargets || o.Targets > maxTargets {
		problems = append(problems, fmt.Errorf("targets must be from %d to %d, not %d", minTargets, maxTargets, o.Targets))
	}
	return errors.Join(problems...)
}

type auditor struct {
	Options
	cloak *privacy.Cloak
	// schemes ends with Nearby's.
	schemes []scheme
}

func newAuditor(o Options) *auditor {
	cloak := seededCloak(o.Privacy, o.Seed, forHomes)
	return &auditor{o, cloak, append(usualSchemes(), cloakScheme(cloak, privacy.Standard))}
}

func (a *auditor) people() int { return a.Homes * len(latitudes) }

// Run audits a configuration. An error means that it could not measure; a
// report that has not Passed means that it did, and found too little protection.
func Run(ctx context.Context, o Options) (*Report, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	a := newAuditor(o)
	// Areas only ever show less, so the audit checks that they load and measures without them.
	if _, err := privacy.LoadAreas(o.Privacy, a.cloak); err != nil {
		return nil, err
	}
	return a.run(ctx)
}

func (a *auditor) run(ctx context.Context) (*Report, error) {
	report := a.newReport()
	if err := a.probe(ctx, report); err != nil {
		return nil, err
	}
	if err := a.keepVigils(ctx, report); err != nil {
		return nil, err
	}
	report.judge()
	return report, nil
}

// workspace is the memory that one goroutine reuses from person to person.
type workspace struct {
	dossier dossier
	desk    desk
}

// maxWorkers also keeps everyone who is on the server at once within one page of results.
const maxWorkers = 16

// each runs the steps of a stage on every core, and stops at the first error.
func (a *auditor) each(ctx context.Context, stage string, steps int, do func(n int, w *workspace) error) error {
	done := func() {}
	if a.Progress != nil {
		done = a.Progress(stage, steps)
	}
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		group.Go(func() error {
			w := &workspace{}
			for n := int(next.Add(1)) - 1; n < steps && ctx.Err() == nil; n = int(next.Add(1)) - 1 {
				if err := do(n, w); err != nil {
					return err
				}
				done()
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
