//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"nearby/internal/geo"
)

// floor returns Echo answering the same requests with the bytes that the node gives to the first.
func (b *bench) floor(name string, n *node, requests [][]byte) *target {
	c := dial(n.addr)
	defer c.Close()
	body := string(must(c.do(requests[0])))
	server := b.spawn(must(os.Executable()), []string{body}, roleVariable+"=floor")
	return httpTarget(name, server.addr, only(server.pid), requests, func(got []byte) bool { return string(got) == body })
}

// usual returns Echo, a JWT and Redis, with the CPU of both processes.
func (b *bench) usual(name string, r redis, radii ...geo.Meters) *target {
	args := []string{r.Addr()}
	for _, radius := range radii {
		args = append(args, fmt.Sprint(radius))
	}
	server, requests := b.spawn(must(os.Executable()), args, roleVariable+"=usual"), make([][]byte, len(r.callers))
	for i, token := range hs256.tokensOf(r.callers) {
		requests[i] = request("POST /v1/nearby", token, position(r.at[r.callers[i]]))
	}
	c := dial(server.addr)
	defer c.Close()
	for i := range checked {
		var page struct{ People []usualHit }
		check(json.Unmarshal(must(c.do(requests[i])), &page))
		var got []int
		for _, hit := range page.People {
			got = append(got, number([]byte(hit.ID)))
		}
		checkNearest(name, r.at, r.at[r.callers[i]], radii[len(radii)-1], -1, got)
	}
	return httpTarget(name, server.addr, only(server.pid, r.PID()), requests, func(body []byte) bool { return bytes.Contains(body, []byte("people")) })
}
