package audit

import "math"

const (
	inputs = 12
	hidden = 16
)

type features [inputs]float64

// weights holds, for each hidden unit, a weight for each input, a bias and an output weight.
type weights [hidden][inputs + 2]float64

const bias, output = inputs, inputs + 1

// network scores a point from its features, through one layer of rectifiers.
// It is trained with Adam.
type network struct {
	weights, gradient, mean, variance weights
	steps                             float64
}

func newNetwork(d dice) *network {
	n := &network{}
	for h := range n.weights {
		for i := range n.weights[h] {
			n.weights[h][i] = d.NormFloat64() * 0.4
		}
	}
	return n
}

// score leaves in units what blame needs.
func (n *network) score(x *features, units *[hidden]float64) (sum float64) {
	for h := range n.weights {
		w := &n.weights[h]
		a := w[bias]
		for i := 0; i < inputs; i += 4 {
			a += (w[i]*x[i] + w[i+1]*x[i+1]) + (w[i+2]*x[i+2] + w[i+3]*x[i+3])
		}
		units[h] = (a + math.Abs(a)) / 2
		sum += units[h] * w[output]
	}
	return sum
}

// blame adds to the gradient, given the slope of the loss in one score.
func (n *network) blame(x *features, units *[hidden]float64, slope float64) {
	for h, a := range units {
		if a == 0 {
			continue
		}
		g, back := &n.gradient[h], slope*n.weights[h][output]
		for i, v := range x {
			g[i] += back * v
		}
		g[bias] += back
		g[output] += slope * a
	}
}

func (n *network) step(rate float64) {
	const keepMean, keepVariance = 0.9, 0.99
	n.steps++
	rate *= math.Sqrt(1-math.Pow(keepVariance, n.steps)) / (1 - math.Pow(keepMean, n.steps))
	for h := range n.weights {
		for i, g := range n.gradient[h] {
			n.mean[h][i] = keepMean*n.mean[h][i] + (1-keepMean)*g
			n.variance[h][i] = keepVariance*n.variance[h][i] + (1-keepVariance)*g*g
			n.weights[h][i] -= rate * n.mean[h][i] / (math.Sqrt(n.variance[h][i]) + 1e-8)
		}
	}
	n.gradient = weights{}
}
