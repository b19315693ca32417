package py

import (
	"crypto/sha512"
	"math/big"
	"slices"
)

// The sizes of the Mersenne Twister, MT19937.
const (
	twisterWords  = 624
	twisterMiddle = 397
)

// Random gives the numbers that Python's random.Random gives for a seed, so
// that a template picks the same minute or server as it did under Ansible.
type Random struct {
	state [twisterWords]uint32
	next  int
}

// NewRandom takes a whole number or a string.
func NewRandom(seed Value) *Random {
	n, whole := AsInt(Defined(seed))
	if !whole {
		text := []byte(Text(seed))
		sum := sha512.Sum512(text)
		n = new(big.Int).SetBytes(slices.Concat(text, sum[:]))
	}
	bytes := n.Bytes()
	key := make([]uint32, max((len(bytes)+3)/4, 1))
	for i, b := range bytes {
		place := len(bytes) - 1 - i
		key[place/4] |= uint32(b) << (place % 4 * 8)
	}
	r := &Random{}
	r.seed(key)
	return r
}

// seed is the generator's published initialisation from an array.
func (r *Random) seed(key []uint32) {
	s := &r.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < twisterWords; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	i := 1
	advance := func() {
		i++
		if i == twisterWords {
			s[0], i = s[twisterWords-1], 1
		}
	}
	for step := range max(twisterWords, len(key)) {
		j := step % len(key)
		s[i] = (s[i] ^ spread(i)*1664525) + key[j] + uint32(j)
		advance()
	}
	for range twisterWords - 1 {
		s[i] = (s[i] ^ spread(i)*1566083941) - uint32(i)
		advance()
	}
	s[0] = 1 << 31
}

func (r *Random) word() uint32 {
	s, i := &r.state, r.next
	r.next = (i + 1) % twisterWords
	joined := s[i]&(1<<31) | s[r.next]&^(1<<31)
	s[i] = s[(i+twisterMiddle)%twisterWords] ^ joined>>1 ^ (joined&1)*0x9908b0df
	y := s[i] ^ s[i]>>11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Below returns a number from 0 up to a positive limit.
func (r *Random) Below(limit *big.Int) *big.Int {
	for {
		n := new(big.Int)
		for done := 0; done < limit.BitLen(); done += 32 {
			word := r.word() >> max(done+32-limit.BitLen(), 0)
			n.Or(n, new(big.Int).Lsh(big.NewInt(int64(word)), uint(done)))
		}
		if n.Cmp(limit) < 0 {
			return n
		}
	}
}
