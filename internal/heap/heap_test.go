package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestHeadroomShrinksAsTheHeapGrows(t *testing.T) {
	percent := func() uint64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	t.Setenv("GOGC", "")
	Tune()
	assert.Equal(t, uint64(800), percent())
	rows := make([]byte, 512<<20)
	assert.Eventually(t, func() bool { return percent() == minPercent }, 10*time.Second, time.Millisecond)
	runtime.KeepAlive(rows)
}
