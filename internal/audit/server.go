package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"nearby/api"
	"nearby/internal/app"
	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
)

// server is a throwaway node. Its client hands each request straight to the
// node's HTTP handler, so it opens no socket and can reach nothing else.
type server struct {
	node   *app.App
	client *api.ClientWithResponses
}

// throwawayConfig starts from the defaults and takes only the cloak and the
// buckets from the operator: never their secrets, storage or webhooks.
func throwawayConfig(settings privacy.Config, dir string) config.Config {
	c := config.Default()
	c.DataDir, c.Secret, c.Auth.LocalSecret = dir, config.NewSecret(), config.NewSecret()
	c.Privacy, c.Privacy.Areas = settings, nil
	unlimited := ratelimit.Limit{PerMinute: 1e12, Burst: 1e9}
	c.Limits.Requests, c.Limits.Moves, c.Limits.Searches, c.Limits.Protections = unlimited, unlimited, unlimited, unlimited
	c.Server.MaxRequestsPerSecond = 1e9
	c.Abuse.ObserveOnly = true
	return c
}

func startServer(ctx context.Context, settings privacy.Config) (*server, error) {
	dir, err := os.MkdirTemp("", "nearby-audit-")
	if err != nil {
		return nil, err
	}
	node, err := app.Open(ctx, throwawayConfig(settings, dir), slog.New(slog.DiscardHandler), time.Now)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s := &server{node: node}
	s.client = &api.ClientWithResponses{ClientInterface: &api.Client{Server: "http://localhost/", Client: s}}
	return s, nil
}

// Do implements api.HttpRequestDoer. Any refusal is an error, since the audit provokes none.
func (s *server) Do(r *http.Request) (*http.Response, error) {
	if r.Body == nil {
		r.Body = http.NoBody
	}
	reply := httptest.NewRecorder()
	s.node.Handler.ServeHTTP(reply, r)
	if reply.Code >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("the audit's server refused %s %s: %s", r.Method, r.URL.Path, reply.Body)
	}
	return reply.Result(), nil
}

func (s *server) close() error {
	return errors.Join(s.node.Close(), os.RemoveAll(s.node.Config.DataDir))
}

// liveScene is a scene on the throwaway server. After a call fails, err holds
// the cause and every search is empty.
type liveScene struct {
	ctx      context.Context
	client   *api.ClientWithResponses
	frame    frame
	accounts [actors]account
	err      error
}

type account struct {
	id      person.ID
	token   api.RequestEditorFn
	present bool
	at      geo.Point
}

// newScene signs up three accounts.
func (s *server) newScene(ctx context.Context, n int, f frame) *liveScene {
	l := &liveScene{ctx: ctx, client: s.client, frame: f}
	for who := range actors {
		grant := authz.Grant{Subject: fmt.Sprintf("scene-%d-%d", n, who), Lifetime: 24 * time.Hour}
		token, err := authz.Issue(s.node.Config.Auth.LocalSecret, grant, time.Now())
		l.fail(err)
		l.accounts[who].token = api.Bearer(token)
		me, err := l.client.GetMeWithResponse(ctx, l.accounts[who].token)
		if err == nil {
			l.accounts[who].id, err = person.ParseID(me.JSON200.ID)
		}
		l.fail(err)
		l.consent(who)
	}
	return l
}

func (l *liveScene) fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

// sent notes the outcome of a call whose reply says nothing more.
func (l *liveScene) sent(_ any, err error) { l.fail(err) }

const purpose = "nearby"

func (l *liveScene) consent(who actor) {
	l.sent(l.client.GrantConsentWithResponse(l.ctx, purpose, api.ConsentGrant{NoticeVersion: "1"}, l.accounts[who].token))
}

func (l *liveScene) leave(who actor) {
	l.sent(l.client.DeletePositionWithResponse(l.ctx, l.accounts[who].token))
	l.accounts[who].present = false
}

func (l *liveScene) move(who actor, to vec) {
	a, point := &l.accounts[who], l.frame.point(to)
	// The server ignores a short step, but not from someone who has just left.
	if a.present && geo.Distance(a.at, point) < people.MinMove+1 {
		l.leave(who)
	}
	reply, err := l.client.PutPositionWithResponse(l.ctx, api.Position{Lat: new(float64(point.Lat())), Lon: new(float64(point.Lon()))}, a.token)
	if err == nil && string(reply.JSON200.Result) != string(people.Moved) {
		err = fmt.Errorf("the audit's server answered a move with %q", reply.JSON200.Result)
	}
	l.fail(err)
	a.present, a.at = true, point
}

func (l *liveScene) search(radius float64) (rows []row) {
	reply, err := l.client.SearchNearbyWithResponse(l.ctx, api.NearbySearch{RadiusM: &radius, Limit: new(100)}, l.accounts[viewer].token)
	if l.fail(err); l.err != nil {
		return nil
	}
	for _, p := range reply.JSON200.People {
		for who := range viewer {
			if p.ID == l.accounts[who].id.String() {
				rows = append(rows, row{who, float64(p.BucketM)})
			}
		}
	}
	return rows
}

func (l *liveScene) interrupt(n int) {
	token := l.accounts[target].token
	patch := func(there, back api.AccountPatch) {
		l.sent(l.client.UpdateMeWithResponse(l.ctx, there, token))
		l.sent(l.client.UpdateMeWithResponse(l.ctx, back, token))
	}
	switch n % 4 {
	case 0:
		l.sent(l.client.WithdrawConsentWithResponse(l.ctx, purpose, token))
		l.consent(target)
	case 1:
		patch(api.AccountPatch{Precision: new(api.Precision(privacy.Wide.String()))}, api.AccountPatch{Precision: new(api.Precision(privacy.Standard.String()))})
	case 2:
		patch(api.AccountPatch{Hidden: new(true)}, api.AccountPatch{Hidden: new(false)})
	case 3:
		l.sent(l.client.EraseMeWithResponse(l.ctx, token))
		l.consent(target)
	}
}

// end takes the scene's accounts off the map, and returns the first failure.
func (l *liveScene) end() error {
	for who := range actors {
		l.leave(who)
	}
	return l.err
}
