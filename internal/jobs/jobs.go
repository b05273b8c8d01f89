// Package jobs runs a node's background work.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"nearby/internal/metrics"
	"nearby/internal/store"
)

// Work is one round of a job. It stops early if ctx ends.
type Work func(ctx context.Context) error

// Runner holds the jobs. Add them all before Run.
type Runner struct {
	db       store.DB
	now      func() time.Time
	log      *slog.Logger
	failures *prometheus.CounterVec
	jobs     []*job
}

type job struct {
	name  string
	every time.Duration
	mu    sync.Mutex
	work  Work
}

// NewRunner returns a runner with no jobs.
func NewRunner(db store.DB, now func() time.Time, log *slog.Logger, m *metrics.Registry) *Runner {
	return &Runner{db: db, now: now, log: log, failures: m.NewCounterVec(prometheus.CounterOpts{
		Name: "nearby_job_failures_total", Help: "Rounds of background work that failed, by job.",
	}, []string{"job"})}
}

// Every adds a job that each node runs for itself.
func (r *Runner) Every(every time.Duration, name string, work Work) {
	r.failures.WithLabelValues(name)
	r.jobs = append(r.jobs, &job{name: name, every: every, work: work})
}

// turns holds when each shared job was last begun and finished.
const turns = store.Table[turn]("jobs")

type turn struct {
	Begun    time.Time `json:"begun"`
	Finished time.Time `json:"finished"`
}

// lease is how long a node has to finish a shared job before another may begin it.
const lease = 15 * time.Minute

// Shared adds a job that one node of the deployment runs each period, beginning
// a period after the store was made. The schedule is in the store, so restarts
// do not put it off, and a round that a node dies in is run again. Rounds may
// overlap, so work must be safe to repeat.
func (r *Runner) Shared(period time.Duration, name string, work Work) {
	key, added := []byte(name), r.now()
	r.Every(min(period, time.Minute), name, func(ctx context.Context) error {
		var mine bool
		now := r.now()
		err := r.db.Update(ctx, func(w store.Writer) error {
			last, known, err := turns.Get(w, key)
			if !known {
				last.Finished = added
			}
			// Abs keeps a clock that once ran ahead from stopping the job.
			if mine = now.Sub(last.Finished).Abs() >= period && now.Sub(last.Begun).Abs() >= lease; mine {
				last.Begun = now
			}
			if err != nil || known && !mine {
				return err
			}
			return turns.Put(w, key, last)
		})
		if err != nil || !mine {
			return err
		}
		if err := work(ctx); err != nil {
			return err
		}
		return r.db.Update(ctx, func(w store.Writer) error { return turns.Put(w, key, turn{Finished: now}) })
	})
}

// Run runs each job on its schedule, and returns once ctx has ended and they have stopped.
func (r *Runner) Run(ctx context.Context) {
	var wg sync.WaitGroup
	for _, j := range r.jobs {
		wg.Go(func() { r.repeat(ctx, j) })
	}
	wg.Wait()
}

func (r *Runner) repeat(ctx context.Context, j *job) {
	ticker := time.NewTicker(j.every)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := j.round(ctx)
		if err != nil && ctx.Err() == nil {
			r.failures.WithLabelValues(j.name).Inc()
			if !failing {
				r.log.Error("background work is failing", "error", err)
			}
		}
		failing = err != nil
	}
}

// Round runs each job once, now. A shared job runs only if it is due.
func (r *Runner) Round(ctx context.Context) (problems error) {
	for _, j := range r.jobs {
		problems = errors.Join(problems, j.round(ctx))
	}
	return problems
}

func (j *job) round(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.work(ctx); err != nil {
		return fmt.Errorf("%s: %w", j.name, err)
	}
	return nil
}
