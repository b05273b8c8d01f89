package console

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestChartsAreToScale(t *testing.T) {
	days := make([]time.Time, 2)
	line := lineChart("", days, series{Values: []int64{1500, 3900}})
	assert.Equal(t, []tick{{100, "0"}, {75, "1k"}, {50, "2k"}, {25, "3k"}, {0, "4k"}}, line.Ticks)
	assert.Equal(t, "25.00,62.50 75.00,2.50 ", line.Series[0].Line)

	bars := barChart("", days, series{Values: []int64{1, 0}}, series{Values: []int64{3, 0}})
	assert.Equal(t, []bar{{7.5, 75, 35, 25, 1}, {7.5, 0, 35, 75, 2}}, bars.Days[0].Bars)
	assert.True(t, barChart("", days, series{Values: []int64{0, 0}}).Empty)
}

func TestEveryCountFitsUnderAFewTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := barChart("", make([]time.Time, 1), series{Values: []int64{rapid.Int64Range(1, 1e12).Draw(t, "count")}})
		require.LessOrEqual(t, len(c.Ticks), 5)
		require.InDelta(t, 75, float64(c.Days[0].Bars[0].Height), 25.001)
	})
}
