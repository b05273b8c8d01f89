//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/roster"
)

const rareSearch = `{"tags":{"all":["rare"]}}`

func rareTag(i int) (s roster.Settings) {
	if i%1000 == 0 {
		s.Tags = []string{"rare"}
	}
	return s
}

// shapes measures the searches that are hardest for an index, against the city's usual one.
func (b *bench) shapes() {
	p := gaussian(b.scaled(1_000_000), citySigma)
	p.settings = rareTag
	n := b.serve(p, hs256, "NEARBY_PRIVACY_BUCKET_EDGES_M=500,1000,2000,5000,500000")
	stadium := b.serve(gaussian(b.scaled(100_000), 60), hs256)
	stadium.checkSearches()

	city := n.search("City", searchBody)
	hard := []*target{
		stadium.search("100,000 in a stadium", searchBody), n.emptyRegion(), n.blocker("5,000 blocks, across the city", 0, n.anyPeople), n.page(50),
	}
	rare := n.search("A tag that 1 in 1,000 has", `{"radius_m":5000,"tags":{"all":["rare"]}}`)
	b.measure("Hard searches", slices.Concat([]*target{city}, hard, []*target{
		rare, n.blocker("5,000 blocks, of the very nearest", 1, n.nearestPeople), n.search("100 to a page", `{"limit":100}`),
		n.search("A tag that nobody has, within 500 km", `{"tags":{"all":["unheard of"]}}`), n.forBackend(),
	})...)
	for _, t := range hard {
		b.atMost(t.name+", against the city search", ratio(t, city), 3)
	}
	b.atMost(rare.name+", against the city search", ratio(rare, city), 10)
	stadium.stop()

	full := *p
	full.settings = func(i int) roster.Settings {
		r := rand.New(rand.NewPCG(uint64(i), 0))
		tags := rareTag(i).Tags
		tags = append(tags, fmt.Sprint("sport", r.IntN(10)), fmt.Sprint("taste", r.IntN(10)))
		return roster.Settings{Tags: tags, Card: fmt.Appendf(nil, `{"nickname":"Person %d"}`, i)}
	}
	carded := b.serve(&full, hs256)
	b.measure("A city where everyone has a card, and two of twenty tags", city, carded.search("With cards", searchBody),
		carded.search("A tag that 1 in 10 has", `{"tags":{"any":["sport3"]}}`), carded.search("A tag that 1 in 1,000 has", rareSearch))
}

// emptyRegion searches 500 km about a newcomer who has only the city, 560 km off, for company.
func (n *node) emptyRegion() *target {
	token := localToken("hermit", 0)
	n.call("PUT /v1/me/consents/nearby", token, agree)
	n.call("PUT /v1/me/position", token, position(cityCentre.Offset(-250_000, -500_000)))
	return n.target("An empty region, within 500 km", [][]byte{request("POST /v1/nearby", token, `{"radius_m":500000}`)}, `{"people":[]}`)
}

// blocker searches as a caller who has blocked 5,000 people.
func (n *node) blocker(name string, caller int, choose func(token string, count int) []string) *target {
	token := localToken(fmt.Sprint("blocker", caller), 0)
	n.call("PUT /v1/me/consents/nearby", token, agree)
	n.call("PUT /v1/me/position", token, position(cityCentre))
	ids := choose(token, min(5000, len(n.at)/10))
	pipeline(n.addr, len(ids), func(i int) []byte { return request("PUT /v1/me/blocks/"+ids[i], token, "") }, readHTTP)
	return n.target(name, [][]byte{request("POST /v1/nearby", token, searchBody)}, `"next_cursor"`)
}

func (n *node) anyPeople(_ string, count int) (ids []string) {
	for i := range count {
		ids = append(ids, n.id(i).String())
	}
	return ids
}

func (n *node) nearestPeople(token string, count int) (ids []string) {
	for cursor := ""; len(ids) < count; {
		page := n.pageAfter(token, cursor, 100)
		for _, p := range page.People {
			ids = append(ids, p.ID)
		}
		cursor = page.NextCursor
	}
	return ids[:count]
}

func (n *node) pageAfter(token, cursor string, limit int) (page api.NearbyPage) {
	check(json.Unmarshal(n.call("POST /v1/nearby", token, fmt.Sprintf(`{"radius_m":5000,"limit":%d,"cursor":%q}`, limit, cursor)), &page))
	return page
}

// page asks for one deep page, for each of many callers who have that many.
func (n *node) page(number int) *target {
	var requests [][]byte
	for _, token := range n.tokens()[:len(n.callers)/25] {
		cursor := ""
		for skip := (number - 1) * pageSize; skip > 0; skip -= 100 {
			if cursor = n.pageAfter(token, cursor, min(skip, 100)).NextCursor; cursor == "" {
				break
			}
		}
		if cursor != "" || len(requests) == 0 {
			requests = append(requests, request("POST /v1/nearby", token, fmt.Sprintf(`{"radius_m":5000,"limit":20,"cursor":%q}`, cursor)))
		}
	}
	return n.target(fmt.Sprint("Page ", number), requests, `"people"`)
}

func (n *node) forBackend() *target {
	token, requests := staffToken(authz.Service), make([][]byte, len(n.callers))
	for i, who := range n.callers {
		requests[i] = request("POST /v1/nearby", token, searchBody, api.HeaderSubject+": "+subject(who))
	}
	return n.target("By the backend, with subjects", requests, `"people"`)
}
