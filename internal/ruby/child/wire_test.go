package child

import (
	"bufio"
	"bytes"
	"testing"

	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

func sampleValue() value.Value {
	hash := value.NewHash(2).SetField("\xff", value.Float(-0.5))
	hash.Set(value.Array{value.Undef}, value.Default)
	return value.Array{
		value.Int(-1 << 63), value.Bool(true), value.Bool(false), hash, value.Binary("\x00"),
		value.NewSensitive(value.String("s")), value.Ref{Type: "File", Title: "/x"}, datatype.MustParse("Integer[1]"),
	}
}

func TestValuesSurviveTheWire(t *testing.T) {
	r := &Runtime{}
	data, err := r.encode(nil, sampleValue(), 0)
	if err != nil {
		t.Fatal(err)
	}
	got, err := r.decode(bufio.NewReader(bytes.NewReader(data)))
	if err != nil || !value.Equal(got, sampleValue()) {
		t.Errorf("got %v, %v", got, err)
	}
	for size := range len(data) {
		if _, err := r.decode(bufio.NewReader(bytes.NewReader(data[:size]))); err == nil {
			t.Errorf("a message cut to %d bytes was accepted", size)
		}
	}
}

func TestALargeValueTravelsTwiceAtMost(t *testing.T) {
	r, large := &Runtime{}, value.Array{value.String(make([]byte, keptSize))}
	for i, whole := range []bool{true, true, false, false} {
		data, err := r.encode(nil, value.Array{large}, 0)
		if err != nil || len(data) > keptSize != whole {
			t.Errorf("message %d has %d bytes (%v)", i, len(data), err)
		}
	}
}

func TestTooDeepAValueIsRefused(t *testing.T) {
	var v value.Value = value.Undef
	for range maxDepth + 1 {
		v = value.Array{v}
	}
	if _, err := new(Runtime).encode(nil, v, 0); err == nil {
		t.Error("it was encoded")
	}
}

func FuzzWhatDecodesEncodes(f *testing.F) {
	data, _ := new(Runtime).encode(nil, sampleValue().(value.Array)[:7], 0)
	f.Add(data)
	f.Add([]byte("a\xff\xff\xff\xffs\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := &Runtime{}
		v, err := r.decode(bufio.NewReader(bytes.NewReader(data)))
		if err != nil || len(data) > maxDepth {
			return
		}
		again, err := r.encode(nil, v, 0)
		if err == nil {
			_, err = r.decode(bufio.NewReader(bytes.NewReader(again)))
		}
		if err != nil {
			t.Errorf("%v did not travel again: %v", v, err)
		}
	})
}
