package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"nearby/internal/abuse"
	"nearby/internal/abuse/abusers"
	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/geo"
	"nearby/internal/metrics"
	"nearby/internal/people"
	"nearby/internal/presence"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/safety"
	"nearby/internal/staff"
	"nearby/internal/store"
)

// pastDays is enough for a return rate after 30 days.
const pastDays = 33

var complaints = map[safety.Reason]string{
	"harassment":    "Keeps messaging me after I asked them to stop.",
	"stalking":      "Turns up in my list wherever I go, and mentions it.",
	"spam":          "Sends the same advert to everyone.",
	"impersonation": "Uses my friend's name and picture.",
}

// past is the real use cases on the demo's store, under a clock that starts some
// weeks ago. Its people are not the walkers, and are no longer present.
type past struct {
	*demo
	now     time.Time
	random  *rand.Rand
	people  *people.Service
	monitor *abuse.Monitor
	desk    safety.Desk
	staff   *staff.Service
	analyst authz.Caller
	// visitors are those whose consent stands.
	visitors []authz.Caller
	joined   int
}

// livePast gives the console a history to show. Nothing writes a figure: each
// comes of simulated people consenting, turning up, misbehaving and reporting.
func (d *demo) livePast(ctx context.Context) (err error) {
	n, today := d.node, time.Now().UTC().Truncate(24*time.Hour)
	p := &past{demo: d, now: today.AddDate(0, 0, -pastDays), random: rand.New(rand.NewPCG(3, 4)), desk: *n.Safety}
	now, limiter, deps := func() time.Time { return p.now }, ratelimit.NewMemory(n.Config.Limits), n.People.Deps
	deps.Now, deps.Limiter, deps.Present, deps.Roster = now, limiter, presence.NewMemory(limiter, p.now), roster.New(n.DB, now, n.Log)
	p.monitor = abuse.New(abuse.Deps{
		Config: n.Config.Abuse, States: new(abuse.Memory), Cloak: n.Cloak, Roster: deps.Roster, Limiter: limiter, Metrics: metrics.New(), Now: now,
	})
	p.monitor.OnSignal(p.desk.Raise)
	deps.Monitor = p.monitor
	p.people, p.desk.Now, p.desk.Limiter = people.New(deps), now, limiter
	p.staff = staff.New(staff.Deps{
		DB: n.DB, People: p.people, Audit: auditlog.New(n.DB, n.Keys), Desk: &p.desk, Outbox: p.desk.Outbox, Stats: n.Stats, Now: now,
	})
	if p.analyst, err = n.Verifier.Verify(ctx, d.token("simulated-analyst", authz.Safety), time.Now()); err != nil {
		return err
	}
	for day := range pastDays {
		p.now = today.AddDate(0, 0, day-pastDays).Add(9*time.Hour + time.Duration(p.random.IntN(600))*time.Minute)
		if err := errors.Join(p.workQueue(ctx), p.liveDay(ctx, day), p.misbehave(ctx, day)); err != nil {
			return err
		}
	}
	return errors.Join(n.Stats.Flush(ctx), n.Stats.CloseDays(ctx, time.Now(), pastDays+1))
}

// liveDay does a day's deeds together, so that they share the store's commits.
func (p *past) liveDay(ctx context.Context, day int) error {
	var deeds errgroup.Group
	p.random.Shuffle(len(p.visitors), func(i, j int) { p.visitors[i], p.visitors[j] = p.visitors[j], p.visitors[i] })
	leaving := p.random.IntN(1 + len(p.visitors)/100)
	for _, leaver := range p.visitors[:leaving] {
		deeds.Go(func() error { return p.people.Withdraw(ctx, leaver, consent.Nearby) })
	}
	p.visitors = p.visitors[leaving:]
	p.complain(ctx, &deeds)

	turnout := 0.3 + p.random.Float64()/20
	if weekday := p.now.Weekday(); weekday == time.Friday || weekday == time.Saturday {
		turnout += 0.12
	}
	returning := p.visitors[:int(turnout*float64(len(p.visitors)))]
	for range 40 + 3*day + p.random.IntN(40) {
		p.joined++
		newcomer, err := p.node.Verifier.ActFor(p.backend, fmt.Sprintf("visitor-%d", p.joined), "", "")
		p.visitors = append(p.visitors, newcomer)
		deeds.Go(func() error {
			if err == nil {
				_, err = p.people.Grant(ctx, newcomer, consent.Nearby, "1", "onboarding")
			}
			return errors.Join(err, p.turnUp(ctx, newcomer))
		})
	}
	deeds.Go(func() error { return p.turnUp(ctx, returning...) })
	return deeds.Wait()
}

func (p *past) turnUp(ctx context.Context, visitors ...authz.Caller) error {
	for _, visitor := range visitors {
		if _, err := p.people.Report(ctx, visitor, readingAt(centre), 0); err != nil {
			return err
		}
	}
	return nil
}

// complain has a few people reported or blocked, by enough others to raise a signal now and then.
func (p *past) complain(ctx context.Context, deeds *errgroup.Group) {
	const most = 7
	for i := range min(p.random.IntN(4)+len(p.visitors)/1000, len(p.visitors)/most) {
		party := p.visitors[i*most:][:2+p.random.IntN(most-1)]
		reason, blocked := safety.Reasons[p.random.IntN(len(complaints))], p.random.IntN(2) == 0
		for n, other := range party[1:] {
			if blocked {
				deeds.Go(func() error { return p.people.Block(ctx, other, party[0].ID) })
			}
			if !blocked || n == 0 {
				deeds.Go(func() error { return p.desk.Report(ctx, other, party[0].ID, reason, complaints[reason]) })
			}
		}
	}
}

// misbehave has one of the demo's abusers act for a minute or so, under new accounts.
func (p *past) misbehave(ctx context.Context, day int) error {
	const turns = 16
	join := func(ctx context.Context, subject, _ string, at geo.Point, tags ...string) (authz.Caller, error) {
		caller, err := p.node.Verifier.ActFor(p.backend, fmt.Sprintf("day-%d-%s", day, subject), "", "")
		if err != nil {
			return caller, err
		}
		_, grantErr := p.people.Grant(ctx, caller, consent.Nearby, "1", "onboarding")
		_, updateErr := p.people.Update(ctx, caller, people.Patch{Tags: &tags})
		_, err = p.people.Report(ctx, caller, readingAt(at), 0)
		return caller, errors.Join(grantErr, updateErr, err)
	}
	// The last of the cast brings a crowd, which would take too long.
	enter := abusers.Cast[p.random.IntN(len(abusers.Cast)-1)]
	abuser, err := enter(abusers.Stage{People: p.people, Join: join, Centre: centre}, ctx)
	for turn := 1; turn <= turns && err == nil; turn++ {
		p.now = p.now.Add(abuser.Every)
		_ = abuser.Act(ctx, turn) // an abuser may well be refused
		err = errors.Join(p.monitor.Merge(ctx), p.monitor.Deliver(ctx))
	}
	return err
}

// workQueue has a simulated analyst decide the cases that have waited two days.
func (p *past) workQueue(ctx context.Context) error {
	queue, err := p.staff.Queue(ctx, p.analyst, staff.QueueFilter{}, store.Page{})
	var deeds errgroup.Group
	for _, c := range queue.Cases {
		switch {
		case p.now.Sub(c.OpenedAt) < 48*time.Hour:
		case len(c.Signals) > 0:
			deeds.Go(func() error {
				return p.staff.Hide(ctx, p.analyst, c.Person, staff.Measure{Reason: "The evidence is consistent. Hidden while we contact them.", Until: p.now.AddDate(0, 0, 14)})
			})
		default:
			deeds.Go(func() error {
				_, err := p.staff.Decide(ctx, p.analyst, c.Number, safety.Dismissed, "Too little to go on.")
				return err
			})
		}
	}
	return errors.Join(err, deeds.Wait())
}
