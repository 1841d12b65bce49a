package sim

import (
	"hash/fnv"
	"math/bits"
)

// Rand is a SplitMix64 stream. It uses integers only, so every CPU draws the same values.
type Rand struct{ state uint64 }

// Chance is a probability in parts per billion.
type Chance uint32

// Certain is the Chance of what always happens.
const Certain Chance = 1_000_000_000

const goldenGamma = 0x9e3779b97f4a7c15

// NewRand returns the stream that a seed gives to a name. Streams of different names are independent.
func NewRand(seed uint64, name string) Rand {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return Rand{scramble(scramble(seed+goldenGamma) ^ hash.Sum64())}
}

func scramble(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Fork returns the sub-stream for an index, whatever has been drawn from other indexes.
func (r *Rand) Fork(index uint64) Rand { return Rand{scramble(r.state ^ scramble(index+goldenGamma))} }

// Uint64 draws 64 random bits.
func (r *Rand) Uint64() uint64 {
	r.state += goldenGamma
	return scramble(r.state)
}

func (r *Rand) below(n uint64) uint64 {
	high, _ := bits.Mul64(r.Uint64(), n)
	return high
}

// IntN draws from 0 to n-1.
func (r *Rand) IntN(n int) int { return int(r.below(uint64(n))) }

// Hits draws whether something with that chance happens.
func (r *Rand) Hits(chance Chance) bool {
	return chance != 0 && r.below(uint64(Certain)) < uint64(chance)
}

// Between draws uniformly from low to high, both included.
func (r *Rand) Between(low, high Time) Time { return low + Time(r.below(uint64(high-low)+1)) }

// Exponential draws an exponentially distributed time by von Neumann's method, which needs no logarithm.
func (r *Rand) Exponential(mean Time) Time {
	for whole := Time(0); ; whole += mean {
		fraction := r.Uint64()
		oddRun := true
		for previous, next := fraction, r.Uint64(); next < previous; previous, next = next, r.Uint64() {
			oddRun = !oddRun
		}
		if oddRun {
			part, _ := bits.Mul64(fraction, uint64(mean))
			return whole + Time(part)
		}
	}
}

// Shuffle puts items in a random order.
func Shuffle[T any](r *Rand, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := r.IntN(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}

// Pick draws one of the items.
func Pick[T any](r *Rand, items []T) T { return items[r.IntN(len(items))] }
