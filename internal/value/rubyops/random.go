package rubyops

import (
	"encoding/binary"
	"math/big"
	"math/bits"
	"slices"
)

const stateWords = 624

// Random is Ruby's Random: MT19937, seeded and read as Ruby does.
type Random struct {
	state [stateWords]uint32
	next  int
}

// NewRandom is Random.new(seed).
func NewRandom(seed *big.Int) *Random {
	padded := seed.FillBytes(make([]byte, max((seed.BitLen()+31)/32, 1)*4))
	var key []uint32
	for word := range slices.Chunk(padded, 4) {
		key = append(key, binary.BigEndian.Uint32(word))
	}
	slices.Reverse(key)
	r := &Random{}
	if len(key) == 1 {
		r.fill(key[0])
	} else {
		r.fill(19650218)
		r.mixIn(key)
	}
	return r
}

func (r *Random) fill(seed uint32) {
	for i := range r.state {
		r.state[i] = seed
		seed = 1812433253*(seed^seed>>30) + uint32(i) + 1
	}
}

func (r *Random) mixIn(key []uint32) {
	s, i := &r.state, 1
	stir := func(multiplier, addend uint32) {
		s[i] = (s[i] ^ (s[i-1]^s[i-1]>>30)*multiplier) + addend
		if i++; i == stateWords {
			s[0], i = s[stateWords-1], 1
		}
	}
	for k := range max(stateWords, len(key)) {
		stir(1664525, key[k%len(key)]+uint32(k%len(key)))
	}
	for range stateWords - 1 {
		stir(1566083941, -uint32(i))
	}
	s[0] = 1 << 31
}

// word renews one word of the state, and returns it tempered.
func (r *Random) word() uint32 {
	s, i := &r.state, r.next
	r.next = (i + 1) % stateWords
	y := s[i]&(1<<31) | s[r.next]&(1<<31-1)
	s[i] = s[(i+397)%stateWords] ^ y>>1 ^ (y&1)*0x9908b0df
	y = s[i] ^ s[i]>>11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Float is rand without an argument: 53 bits, from two words.
func (r *Random) Float() float64 {
	high, low := r.word()>>5, r.word()>>6
	return float64(uint64(high)<<26|uint64(low)) / (1 << 53)
}

// Below is rand(n), for n above 0. It draws the high word first, and starts
// again as soon as the number is too large.
func (r *Random) Below(n int64) int64 {
	limit := uint64(n - 1)
	if limit == 0 {
		return 0
	}
	mask := uint64(1)<<bits.Len64(limit) - 1
	for {
		var drawn uint64
		if mask>>32 != 0 {
			if drawn = uint64(r.word()) << 32 & mask; drawn > limit {
				continue
			}
		}
		if drawn |= uint64(r.word()) & mask; drawn <= limit {
			return int64(drawn)
		}
	}
}
