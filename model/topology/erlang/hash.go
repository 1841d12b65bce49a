// Package erlang computes the two Erlang functions that decide where a consistent-hash exchange sends a
// message: erlang:phash2 and the exs1024 generator. It must know nothing of RabbitMQ.
package erlang

import "encoding/binary"

// Hash is phash2 part-way through a term. It starts at zero, and takes a tuple's elements in order.
type Hash uint32

const golden = 0x9e3779b9

// salt returns the constant that marks a type of term: a multiple of the golden ratio.
func salt(multiple uint32) uint32 { return multiple * golden }

// mix is the round of Bob Jenkins's lookup2.
func mix(a, b, c uint32) (uint32, uint32, uint32) {
	for _, shift := range [...][3]uint8{{13, 8, 13}, {12, 16, 5}, {3, 10, 15}} {
		a = (a - b - c) ^ c>>shift[0]
		b = (b - c - a) ^ a<<shift[1]
		c = (c - a - b) ^ b>>shift[2]
	}
	return a, b, c
}

func (h Hash) words(low, high, salt uint32) Hash {
	_, _, c := mix(salt+low, salt+high, uint32(h))
	return Hash(c)
}

// Phash2 returns what erlang:phash2/1 does.
func (h Hash) Phash2() int64 { return int64(h) & (1<<27 - 1) }

// Tuple begins a tuple.
func (h Hash) Tuple(arity uint32) Hash { return h.words(arity, 0, salt(9)) }

// Atom adds an atom whose name is ASCII.
func (h Hash) Atom(name string) Hash {
	var pjw uint32
	for _, letter := range []byte(name) {
		pjw = pjw<<4 + uint32(letter)
		top := pjw & 0xf0000000
		pjw ^= top>>24 ^ top
	}
	if h == 0 {
		return Hash(pjw)
	}
	return h.words(pjw, 0, salt(3))
}

// Integer adds an integer.
func (h Hash) Integer(n int64) Hash {
	magnitude := uint64(max(n, -n))
	switch small := n >= -1<<27 && n < 1<<27; {
	case small && n < 0:
		return h.words(uint32(magnitude), 0, salt(1)).words(uint32(n), 0, salt(1))
	case small:
		return h.words(uint32(n), 0, salt(1))
	case n < 0:
		return h.words(uint32(magnitude), uint32(magnitude>>32), salt(10))
	}
	return h.words(uint32(magnitude), uint32(magnitude>>32), salt(11))
}

// Binary adds a binary.
func (h Hash) Binary(bytes string) Hash {
	a, b, c := uint32(golden), uint32(golden), salt(13)+uint32(h)
	if bytes == "" {
		return Hash(c)
	}
	word := binary.LittleEndian.Uint32
	rest := []byte(bytes)
	for ; len(rest) >= 12; rest = rest[12:] {
		a, b, c = mix(a+word(rest), b+word(rest[4:]), c+word(rest[8:]))
	}
	var last [12]byte
	copy(last[:], rest)
	_, _, c = mix(a+word(last[:]), b+word(last[4:]), c+word(last[8:])<<8+uint32(len(bytes)))
	return Hash(c)
}
