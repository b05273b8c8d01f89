//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"nearby/internal/authz"
	"nearby/internal/geo"
)

func isOpenPickup(i int) bool { return i%4 == 0 && i%5 != 0 }

// placesFile writes a population as a CSV file of places, a fifth of them open pickup points.
func (b *bench) placesFile(p *population) string {
	file := must(os.Create(filepath.Join(b.dir, fmt.Sprintf("places-%d.csv", len(p.at)))))
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "id,name,lat,lon,type,open,rating,delivery_radius_m")
	for i, at := range p.at {
		fmt.Fprintf(w, "%d,Place %[1]d,%s,%s,%s,%t,%.1f,%d\n", i, degrees(at.Lat()), degrees(at.Lon()),
			[]string{"pickup", "cafe", "locker", "store"}[i%4], i%5 != 0, 1+float64(i%41)/10, i%3*1500)
	}
	check(w.Flush())
	check(file.Close())
	return file.Name()
}

// client runs a command that calls the node.
func (b *bench) client(n *node, args ...string) (time.Duration, float64) {
	return b.command([]string{"NEARBY_TOKEN=" + staffToken(authz.Service)}, append(args, "--collection", "shops", "--server", "http://"+n.addr)...)
}

func (b *bench) places() {
	p := gaussian(b.scaled(1_000_000), citySigma)
	n := b.serve(gaussian(200, citySigma), hs256)
	_, smallPeak := b.client(n, "import", b.placesFile(gaussian(len(p.at)/10, citySigma)))
	n.call("DELETE /v1/places/shops", staffToken(authz.Service), "")
	took, peak := b.client(n, "import", b.placesFile(p))

	tokens := hs256.tokensOf(p.callers)
	search := func(name, rest string) (*target, [][]byte) {
		requests := make([][]byte, len(tokens))
		for i, who := range p.callers {
			requests[i] = request("POST /v1/places/shops/search", tokens[i],
				fmt.Sprintf(`{"lat":%s,"lon":%s,"radius_m":5000%s}`, degrees(p.at[who].Lat()), degrees(p.at[who].Lon()), rest))
		}
		return n.target(name, requests, `"places"`), requests
	}
	filtered, requests := search("Nearby, two attributes that 1 in 5 has", `,"where":{"type":"pickup","open":true}`)
	checkPlaces(n, p, requests)
	plain, _ := search("Nearby, no filter", "")
	ranged, _ := search("Nearby, a numeric range", `,"where":{"rating":{"min":4.5}}`)
	delivers, _ := search("Nearby, who delivers to me", `,"delivers":true`)
	peer := b.redis(p).search("Redis, doubling radius, no filter", doubling...)
	b.measure("1,000,000 places in a city", filtered, plain, ranged, delivers, peer)

	note("The importer's peak memory was %.0f MB for a tenth of the rows, and %.0f MB for all.", smallPeak/1e6, peak/1e6)
	b.atMost("Filtered place search, against Redis's doubling radius", ratio(filtered, peer), 1)
	b.atMost("Seconds to import 1,000,000 places", took.Seconds(), 60)
	b.atMost("The importer's memory, against a tenth of the rows", peak/smallPeak, 1.5)
}

func checkPlaces(n *node, p *population, requests [][]byte) {
	matching := make([]geo.Point, len(p.at)) // the rest stay far away, at (0, 0)
	for i, at := range p.at {
		if isOpenPickup(i) {
			matching[i] = at
		}
	}
	c := dial(n.addr)
	defer c.Close()
	for i := range checked {
		var page struct{ Places []struct{ ID string } }
		check(json.Unmarshal(must(c.do(requests[i])), &page))
		var got []int
		for _, place := range page.Places {
			got = append(got, number([]byte(place.ID)))
		}
		checkNearest("Nearby's places", matching, p.at[p.callers[i]], 5000, -1, got)
	}
}
