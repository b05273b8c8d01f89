// Package heap sets how much garbage a server lets gather between collections.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// By default Go lets the heap double. A large heap here is mostly rows without
// pointers, which are cheap to mark, so it can be collected sooner; a small one
// would be collected hundreds of times a second.
const (
	minHeadroom = 32 << 20
	minPercent  = 22
	// Go never collects below 4 MB, times the percentage.
	smallestHeap = 4 << 20
)

// Tune sets the collector's pace after each collection from now on, unless GOGC does.
func Tune() {
	if os.Getenv("GOGC") == "" {
		pace(struct{}{})
	}
}

func pace(struct{}) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sample)
	live, scanned := max(sample[0].Value.Uint64(), smallestHeap), sample[1].Value.Uint64()
	// Marking costs in proportion to the part with pointers, so that part gets Go's usual room.
	debug.SetGCPercent(int(max(minPercent, 100*max(minHeadroom, min(scanned, live))/live)))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}
