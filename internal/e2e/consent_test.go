package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/consent"
	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

type object = apptest.Object

var berlin = geo.Wrap(52.52, 13.405)

func TestNothingWorksBeforeConsentOrAfterWithdrawal(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		bob, ann := s.Join("bob", berlin), s.Person("ann")
		me := apptest.Decode[api.Account](ann.Do("GET /v1/me", nil))
		assert.Equal(t, ann.ID, me.ID)
		assert.False(t, me.Consents["nearby"].Granted)

		refused := func() {
			ann.Do("PUT /v1/me/position", apptest.At(berlin)).Refused(403, "consent_required")
			ann.Do("POST /v1/me/heartbeat", nil).Refused(403, "consent_required")
			ann.Do("POST /v1/nearby", nil).Refused(403, "consent_required")
			assert.Empty(t, bob.Sees(nil))
		}
		refused()
		ann.Consent("shake") // another purpose
		refused()

		ann.Consent("nearby").Move(berlin)
		assert.Equal(t, []string{ann.ID}, bob.Sees(nil))
		ann.Do("DELETE /v1/me/consents/nearby", nil).OK()
		refused()

		ann.Consent("nearby") // the old fix is gone for good
		ann.Do("POST /v1/me/heartbeat", nil).Refused(409, "not_present")
		assert.Empty(t, bob.Sees(nil))
	})
}

func TestTheLedgerRecordsVersionTimeActorAndSource(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, backend, start := s.Person("ann"), s.Role(authz.Service), s.Clock.Now().UTC()
		ann.Do("PUT /v1/me/consents/nearby", object{"notice_version": "2"}).Refused(422, "notice_not_in_force")
		ann.Do("PUT /v1/me/consents/nearby", object{}).Refused(422, "notice_not_in_force")
		ann.Do("PUT /v1/me/consents/adverts", object{"notice_version": "1"}).Refused(404, "unknown_purpose")
		for range 2 { // saying it again adds nothing
			ann.Do("PUT /v1/me/consents/nearby", object{"notice_version": "1", "source": "onboarding"}).OK()
		}
		s.Clock.Advance(time.Hour)
		backend.Header.Set(api.HeaderSubject, "ann")
		for range 2 {
			backend.Do("DELETE /v1/me/consents/nearby", nil).OK()
		}
		s.Restart()

		id, backendID := mustID(t, ann.ID), mustID(t, backend.ID)
		assert.Equal(t, []consent.Entry{
			{Person: id, Purpose: consent.Nearby, Action: consent.Granted, Version: "1", At: start,
				Act: consent.Act{Actor: consent.ByPerson, Source: "onboarding"}},
			{Person: id, Purpose: consent.Nearby, Action: consent.Withdrawn, Version: "1", At: start.Add(time.Hour),
				Act: consent.Act{Actor: consent.ByService, ActorID: backendID, Source: "api"}},
		}, exportOf(ann).ConsentHistory)
	})
}

func mustID(t *testing.T, text string) person.ID {
	id, err := person.ParseID(text)
	require.NoError(t, err)
	return id
}

func exportOf(c *apptest.Client) people.Export {
	return apptest.Decode[people.Export](c.Do("GET /v1/me/export", nil))
}

func TestANewNoticeCanRequireConsentAgain(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		publish := func(version string, reconsent bool) {
			require.NoError(t, s.Nodes[0].DB.Update(t.Context(), func(w store.Writer) error {
				_, err := consent.Publish(w, consent.Notice{Purpose: consent.Nearby, Version: version, Text: "New words.", Reconsent: reconsent}, s.Clock.Now())
				return err
			}))
		}
		ann, bob := s.Join("ann", berlin), s.Join("bob", berlin)
		publish("1.1", false)
		assert.Equal(t, []string{bob.ID}, ann.Sees(nil))

		publish("2", true)
		assert.Equal(t, "2", apptest.Decode[api.NoticeList](ann.Do("GET /v1/notices", nil)).Notices[0].Version)
		ann.Do("POST /v1/nearby", nil).Refused(403, "consent_outdated")
		ann.Do("PUT /v1/me/consents/nearby", object{"notice_version": "1.1"}).Refused(422, "notice_not_in_force")
		ann.Do("PUT /v1/me/consents/nearby", object{"notice_version": "2"}).OK()
		ann.Move(berlin)
		assert.Empty(t, ann.Sees(nil), "bob has not agreed to the new notice")

		bob.Do("PUT /v1/me/consents/nearby", object{"notice_version": "2"}).OK()
		bob.Move(berlin)
		assert.Equal(t, []string{bob.ID}, ann.Sees(nil))
	})
}

func TestProofOfAnEndedConsentIsKeptOnlyForItsPeriod(t *testing.T) {
	const day = 24 * time.Hour
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bob := s.Person("ann").Consent("nearby"), s.Person("bob").Consent("nearby")
		s.Clock.Advance(20 * day)
		ann.Do("DELETE /v1/me", nil).OK()
		s.Clock.Advance(9 * day)
		s.RunJobs()
		assert.Len(t, exportOf(ann).ConsentHistory, 3, "the grant is old, but it ended within the period")
		s.Clock.Advance(2 * day)
		s.RunJobs()
		assert.Empty(t, exportOf(ann).ConsentHistory)
		assert.Len(t, exportOf(bob).ConsentHistory, 1, "a standing consent keeps its proof")
	}, func(c *config.Config) { c.Retention.ConsentProofDays = 10 })
}
