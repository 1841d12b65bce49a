package erlang

// Exs1024 is Vigna's xorshift1024*, as Erlang's rand module seeds it.
type Exs1024 struct {
	state [16]uint64
	at    int
}

// NewExs1024 returns the generator that the seed {key, key, key} gives.
func NewExs1024(key int64) Exs1024 {
	const mask = 1<<21 - 1
	part := func(factor uint64) uint64 { return (uint64(key)&mask + 1) * factor & mask }
	seed := part(2097131)<<43 | part(2097133)<<22 | part(2097143)<<1 | 1
	var r Exs1024
	for i := len(r.state) - 1; i >= 0; i-- {
		seed ^= seed >> 12
		seed ^= seed << 25
		seed ^= seed >> 27
		r.state[i] = seed * 2685821657736338717
	}
	return r
}

// Uniform draws from 0 to 1.
func (r *Exs1024) Uniform() float64 {
	first := r.state[r.at]
	r.at = (r.at + 1) % len(r.state)
	second := r.state[r.at] ^ r.state[r.at]<<31
	r.state[r.at] = first ^ first>>30 ^ second ^ second>>11
	return float64(r.state[r.at]*1181783497276652981) / (1 << 64)
}
