package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/abuse"
	"nearby/internal/abuse/abusers"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/privacy"
	"nearby/internal/testkit/apptest"
)

// signalLog is what the monitors of a deployment have delivered.
type signalLog struct {
	server  *apptest.Server
	mu      sync.Mutex
	signals []abuse.Signal
}

func logSignals(s *apptest.Server) *signalLog {
	log := &signalLog{server: s}
	for _, node := range s.Nodes {
		node.Abuse.OnSignal(func(_ context.Context, signal abuse.Signal) error {
			log.mu.Lock()
			defer log.mu.Unlock()
			log.signals = append(log.signals, signal)
			return nil
		})
	}
	return log
}

func (l *signalLog) of(id string) []abuse.Signal {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.signals), func(s abuse.Signal) bool { return s.Person.String() != id })
}

// kinds runs the background work, and returns what has been raised against a person.
func (l *signalLog) kinds(id string) (kinds []abuse.Kind) {
	l.server.RunJobs()
	for _, signal := range l.of(id) {
		kinds = append(kinds, signal.Kind)
	}
	return kinds
}

func abuseStage(t *testing.T, s *apptest.Server) abusers.Stage {
	node := s.Nodes[0]
	backend, err := node.Verifier.Verify(t.Context(), s.Role(authz.Service).Token, s.Clock.Now())
	require.NoError(t, err)
	return abusers.Stage{People: node.People, Centre: berlin, Scraping: s.Config.Abuse.Scraping, Join: func(ctx context.Context, subject, _ string, at geo.Point, tags ...string) (authz.Caller, error) {
		caller, err := node.Verifier.ActFor(backend, subject, "", "")
		if err == nil {
			_, err = node.People.Grant(ctx, caller, consent.Nearby, "1", "")
		}
		if err == nil && len(tags) > 0 {
			_, err = node.People.Update(ctx, caller, people.Patch{Tags: &tags})
		}
		if err == nil {
			_, err = node.People.Report(ctx, caller, privacy.Reading{Lat: new(at.Lat()), Lon: new(at.Lon())}, 0)
		}
		return caller, err
	}}
}

func TestEachSimulatedAbuserIsFlaggedWithinFiveMinutes(t *testing.T) {
	test := func(t *testing.T, s *apptest.Server) {
		log, stage := logSignals(s), abuseStage(t, s)
		for _, enter := range abusers.Cast {
			abuser, err := enter(stage, t.Context())
			require.NoError(t, err)
			unflagged := func(c authz.Caller) bool { return !slices.Contains(log.kinds(c.ID.String()), abuser.Kind) }
			turn := 0
			for slices.ContainsFunc(abuser.Accounts, unflagged) {
				turn++
				require.LessOrEqual(t, time.Duration(turn)*abuser.Every, 5*time.Minute, "no signal of %s", abuser.Kind)
				s.Clock.Advance(abuser.Every)
				if err := abuser.Act(t.Context(), turn); err != nil {
					require.Equal(t, fault.Limited, fault.From(err).Kind, err)
				}
			}
			signals := log.of(abuser.Accounts[0].ID.String())
			require.Len(t, signals, 1)
			assert.Equal(t, abuser.Target.ID, signals[0].Target)
			assert.Len(t, signals[0].Others, len(abuser.Accounts)-1)
			assert.NotRegexp(t, `\d\.\d`, signals[0].Evidence)
			assert.Empty(t, log.kinds(abuser.Target.ID.String()))
			t.Logf("%s after %v: %s", abuser.Kind, time.Duration(turn)*abuser.Every, signals[0].Evidence)
		}
	}
	t.Run("defaults", func(t *testing.T) { test(t, apptest.Start(t, apptest.DefaultLimits)) })
	// Thousands take long to enrol in a cluster, so the scraper gets a smaller crowd.
	apptest.Each(t, test, apptest.DefaultLimits, func(c *config.Config) { c.Abuse.Scraping.Count = 150 })
}

func TestAnImpossibleJumpWaitsForASecondFix(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		log, far := logSignals(s), berlin.Offset(0, -900_000)
		here, there, ann := s.Join("here", berlin), s.Join("there", far), s.Join("ann", berlin)
		assert.Equal(t, api.ReceiptResultMoved, ann.Move(berlin.Offset(3000, 0)).Result)
		assert.Equal(t, api.ReceiptResultMoved, ann.Move(berlin).Result)

		assert.Equal(t, api.ReceiptResultHeld, ann.Move(far).Result)
		assert.Equal(t, []string{ann.ID}, here.Sees(nil))
		assert.Empty(t, there.Sees(nil))

		assert.Equal(t, api.ReceiptResultMoved, ann.Move(far).Result)
		assert.Equal(t, []string{ann.ID}, there.Sees(nil))
		assert.Empty(t, log.kinds(ann.ID))

		ann.Do("DELETE /v1/me/position", nil).OK()
		assert.Equal(t, api.ReceiptResultHeld, ann.Move(berlin).Result, "leaving does not wipe the trail")
	})
}

func TestASignalTightensLimitsUnlessObserving(t *testing.T) {
	for _, observeOnly := range []bool{false, true} {
		t.Run(fmt.Sprint("observe_only=", observeOnly), func(t *testing.T) {
			apptest.Each(t, func(t *testing.T, s *apptest.Server) {
				log, ann, held := logSignals(s), s.Join("ann", berlin), false
				for range 2 {
					held = ann.Move(berlin.Offset(0, -900_000)).Result == api.ReceiptResultHeld || held
					ann.Move(berlin)
				}
				assert.Equal(t, !observeOnly, held)
				require.Eventually(t, func() bool { return len(log.of(ann.ID)) > 0 }, 10*time.Second, 10*time.Millisecond)
				assert.Equal(t, []abuse.Kind{abuse.ImpossibleTravel}, log.kinds(ann.ID))

				searches := func() (n int) {
					for n < 30 && ann.Do("POST /v1/nearby", nil).Status == 200 {
						n++
					}
					return n
				}
				assert.Equal(t, map[bool]int{false: 15, true: 30}[observeOnly], searches())
				s.Clock.Advance(s.Config.Abuse.TightenFor)
				ann.Move(berlin)
				assert.Equal(t, 30, searches())
			}, apptest.DefaultLimits, func(c *config.Config) { c.Abuse.ObserveOnly = observeOnly })
		})
	}
}

func TestHoppingWithSearchesIsProbingEvenWithConsentToggled(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		log, quiet, plain, toggler := logSignals(s), s.Join("quiet", berlin), s.Join("plain", berlin), s.Join("toggler", berlin)
		for n := range 10 {
			spot := berlin.Offset(geo.Meters(n%3*3000), geo.Meters(n%2*3000+3000))
			toggler.Do("DELETE /v1/me/consents/nearby", nil).OK()
			toggler.Consent("nearby")
			for _, c := range []*apptest.Client{quiet, plain, toggler} {
				require.Equal(t, api.ReceiptResultMoved, c.Move(spot).Result)
			}
			plain.Sees(nil)
			toggler.Sees(nil)
			s.RunJobs()
		}
		assert.Empty(t, log.kinds(quiet.ID))
		assert.Equal(t, []abuse.Kind{abuse.Probing}, log.kinds(plain.ID))
		assert.Equal(t, []abuse.Kind{abuse.Probing}, log.kinds(toggler.ID))
	})
}
