package store

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"bunraku/internal/value"
)

// From one run to the next, a report's resource_statuses differ in little but
// each resource's time and evaluation_time. With those cut out, the rest is
// split into chunks that runs, and nodes, share.
//
// These bytes, which JSON never has, mark where a value was cut.
const (
	// instantMark is a time without its zone, kept as the step from the one before.
	instantMark = "\x01"
	// durationMark is a number of seconds that is whole in nanoseconds, and floatMark any other.
	durationMark = "\x02"
	floatMark    = "\x03"
)

const (
	instantLayout = "2006-01-02T15:04:05.000000000"
	// tick is the unit of coarse timings, in nanoseconds. What is finer is noise, which no compression shrinks.
	tick = 1_000_000
	// A chunk ends where its text says, so that one more resource moves no other chunk's ends.
	minChunk, maxChunk, chunkOdds = 4 << 10, 64 << 10, 48
)

// cutStatuses is resource_statuses with its timings cut out.
type cutStatuses struct {
	chunks [][]byte
	// coarse has a varint for each mark. Remainders has three bytes for each instant and duration, or is empty.
	coarse, remainders []byte
	// previous is the last instant, in ticks.
	previous int64
}

// cutTimings cuts only the values that restore would write again in the same way.
func cutTimings(statuses string) cutStatuses {
	const key = `time":`
	var c cutStatuses
	text, start := make([]byte, 0, len(statuses)), 0
	for {
		before, after, found := strings.Cut(statuses, key)
		text = append(text, before...)
		if !found {
			c.chunks = append(c.chunks, text[start:])
			return c
		}
		mark, length := c.cut(after)
		text, statuses = append(append(text, key...), mark...), after[length:]
		size := len(text) - start
		if size > maxChunk || size > minChunk && xxhash.Sum64String(before)%chunkOdds == 0 {
			c.chunks, start = append(c.chunks, text[start:]), len(text)
		}
	}
}

// cut takes the value at the start of a text, and returns its mark and length. It may take nothing.
func (c *cutStatuses) cut(text string) (mark string, length int) {
	if len(text) > len(instantLayout) && text[0] == '"' {
		written := text[1 : 1+len(instantLayout)]
		t, err := time.Parse(instantLayout, written)
		// Parse would also take a comma for the point, and a sign after it.
		if err != nil || t.Year() < 1970 || t.Year() > 2200 || written[19] != '.' || written[20] < '0' {
			return "", 0
		}
		c.add(t.UnixNano(), c.previous)
		c.previous = t.UnixNano() / tick
		return instantMark, 1 + len(written)
	}
	written := text[:len(text)-len(strings.TrimLeft(text, "0123456789.e+-"))]
	seconds, err := strconv.ParseFloat(written, 64)
	if err != nil || value.Float(seconds).String() != written {
		return "", 0
	}
	nanoseconds := math.Round(seconds * 1e9)
	if math.Signbit(seconds) || seconds > 1e6 || nanoseconds/1e9 != seconds {
		c.coarse = binary.AppendVarint(c.coarse, int64(math.Float64bits(seconds)))
		return floatMark, len(written)
	}
	c.add(int64(nanoseconds), 0)
	return durationMark, len(written)
}

func (c *cutStatuses) add(nanoseconds, baseTicks int64) {
	remainder := nanoseconds % tick
	c.coarse = binary.AppendVarint(c.coarse, nanoseconds/tick-baseTicks)
	c.remainders = append(c.remainders, byte(remainder>>16), byte(remainder>>8), byte(remainder))
}

// restore appends the statuses as they were, or as nearly as the coarse timings alone tell.
func (c cutStatuses) restore(out []byte) ([]byte, error) {
	coarse, ticks := varints{rest: c.coarse}, int64(0)
	for _, text := range c.chunks {
		for {
			at := bytes.IndexAny(text, instantMark+durationMark+floatMark)
			if at < 0 {
				break
			}
			out = append(out, text[:at]...)
			switch string(text[at]) {
			case instantMark:
				ticks += coarse.next()
				out = time.Unix(0, ticks*tick+c.nextRemainder()).UTC().AppendFormat(append(out, '"'), instantLayout)
			case durationMark:
				out = append(out, value.Float(float64(coarse.next()*tick+c.nextRemainder())/1e9).String()...)
			case floatMark:
				out = append(out, value.Float(math.Float64frombits(uint64(coarse.next()))).String()...)
			}
			text = text[at+1:]
		}
		out = append(out, text...)
	}
	if coarse.short {
		return nil, errDamaged
	}
	return out, nil
}

func (c *cutStatuses) nextRemainder() int64 {
	if len(c.remainders) < 3 {
		return 0
	}
	next := c.remainders[:3]
	c.remainders = c.remainders[3:]
	return int64(next[0])<<16 | int64(next[1])<<8 | int64(next[2])
}

// varints reads numbers one after another, and remembers running out of them.
type varints struct {
	rest  []byte
	short bool
}

func (v *varints) next() int64 {
	n, size := binary.Varint(v.rest)
	v.short = v.short || size <= 0
	v.rest = v.rest[max(size, 0):]
	return n
}
