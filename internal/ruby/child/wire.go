package child

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
	"bunraku/internal/value/regexp"
)

// A value is a tag and, in network byte order, what that calls for:
//
//	n d t f  undef, default, true, false
//	i F      a 64-bit integer or float
//	s        a 32-bit length, and bytes in any encoding
//	a h      a 32-bit count, and that many items or pairs
//	x        an array that starts with a name: regexp, sensitive, binary,
//	         reference, symbol, handle for a value that stays on this side, or own
//	         for one that stays in Ruby; to Ruby also keep, with a number and a
//	         value, and either way kept, with that number; likewise first and
//	         again, for what one message holds twice; and resource
//
// JSON would lose bytes and keys that are not strings, and takes Ruby as long
// to load as to start.

// maxDepth matches Wire::MAX_DEPTH.
const maxDepth = 500

var errGarbled = errors.New("Ruby sent a garbled message")

func (r *Runtime) encode(out []byte, v value.Value, depth int) ([]byte, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("a value that is nested more than %d deep cannot be given to Ruby", maxDepth)
	}
	switch v := v.(type) {
	case nil:
		out = append(out, 'n')
	case value.Singleton, value.Bool:
		out = append(out, constantTag(v))
	case value.Int:
		out = binary.BigEndian.AppendUint64(append(out, 'i'), uint64(v))
	case value.Float:
		out = binary.BigEndian.AppendUint64(append(out, 'F'), math.Float64bits(float64(v)))
	case value.String:
		out = append(counted(out, 's', len(v)), v...)
	case value.Array, *value.Hash:
		return r.encodeShared(out, v, depth)
	default:
		return r.encode(append(out, 'x'), r.extension(v), depth)
	}
	return out, nil
}

// encodeShared writes an array or a hash that the message may hold more than once.
func (r *Runtime) encodeShared(out []byte, v value.Value, depth int) ([]byte, error) {
	use := r.repeats[value.AddressOf(v)]
	switch {
	case use == nil:
		return r.encodeCollection(out, v, depth)
	case use.sent:
		return r.encode(append(out, 'x'), value.Array{value.String("again"), value.Int(use.number)}, 0)
	}
	use.sent = true
	return r.encodeCollection(numbered(out, "first", use.number), v, depth)
}

// numbered begins an extension whose name and number a value follows.
func numbered(out []byte, name string, number int) []byte {
	out = append(counted(counted(append(out, 'x'), 'a', 3), 's', len(name)), name...)
	return binary.BigEndian.AppendUint64(append(out, 'i'), uint64(number))
}

// encodeCollection writes an array or a hash, or only its number if Ruby has kept it.
func (r *Runtime) encodeCollection(out []byte, v value.Value, depth int) ([]byte, error) {
	number, isKept := r.kept.numbers[value.AddressOf(v)]
	if isKept {
		return r.encode(append(out, 'x'), value.Array{value.String("kept"), value.Int(number)}, 0)
	}
	start, references := len(out), r.references
	out, err := r.encodeItems(out, v, depth)
	// Ruby cannot copy what stands for an object of either side.
	if err != nil || r.references > references {
		return out, err
	}
	number, keep := r.kept.note(v, len(out)-start)
	if !keep {
		return out, nil
	}
	return slices.Insert(out, start, numbered(nil, "keep", number)...), nil
}

func (r *Runtime) encodeItems(out []byte, v value.Value, depth int) (_ []byte, err error) {
	hash, isHash := v.(*value.Hash)
	if !isHash {
		items := v.(value.Array)
		out = counted(out, 'a', len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			out, err = r.encode(out, items[i], depth+1)
		}
		return out, err
	}
	out = counted(out, 'h', hash.Len())
	for i := 0; i < hash.Len() && err == nil; i++ {
		if out, err = r.encode(out, hash.Pairs()[i].Key, depth+1); err == nil {
			out, err = r.encode(out, hash.Pairs()[i].Value, depth+1)
		}
	}
	return out, err
}

func constantTag(v value.Value) byte {
	switch v {
	case value.Undef:
		return 'n'
	case value.Default:
		return 'd'
	case value.Bool(true):
		return 't'
	}
	return 'f'
}

func counted(out []byte, tag byte, count int) []byte {
	return binary.BigEndian.AppendUint32(append(out, tag), uint32(count))
}

func (r *Runtime) extension(v value.Value) value.Array {
	switch v := v.(type) {
	case *regexp.Regexp:
		return value.Array{value.String("regexp"), value.String(v.Source()), value.Int(v.Flags())}
	case *value.Sensitive:
		return value.Array{value.String("sensitive"), v.Unwrap()}
	case value.Binary:
		return value.Array{value.String("binary"), value.String(v)}
	case value.Ref:
		if v.Passed {
			return value.Strings([]string{"resource", v.Type, v.Title})
		}
		return value.Strings([]string{"reference", v.Type, v.Title, v.String()})
	case value.Symbol:
		return value.Strings([]string{"symbol", string(v)})
	case ownObject:
		r.references++
		return value.Array{value.String("own"), v.number}
	}
	r.references++
	r.handles = append(r.handles, v)
	parts := value.Array{value.String("handle"), value.Int(len(r.handles) - 1), value.String(v.Kind().String()), value.String(v.String())}
	switch v := v.(type) {
	case *datatype.Type:
		parts = append(parts, value.String(className(v)))
	case *blockValue:
		fewest, most := v.Arity()
		parts = append(parts, value.Int(fewest), value.Int(v.Parameters()), value.Bool(most < 0))
	}
	return parts
}

func (r *Runtime) decode(in *bufio.Reader) (value.Value, error) { return r.decodeAt(in, 0) }

func (r *Runtime) decodeAt(in *bufio.Reader, depth int) (value.Value, error) {
	tag, err := in.ReadByte()
	if err != nil {
		return nil, err
	}
	if depth > 3*maxDepth {
		return nil, errGarbled
	}
	switch tag {
	case 'n':
		return value.Undef, nil
	case 'd':
		return value.Default, nil
	case 't', 'f':
		return value.Bool(tag == 't'), nil
	case 'i':
		bits, err := readNumber(in, 8)
		return value.Int(bits), err
	case 'F':
		bits, err := readNumber(in, 8)
		return value.Float(math.Float64frombits(bits)), err
	case 's':
		return readText(in)
	case 'a', 'h':
		return r.decodeItems(in, tag, depth)
	case 'x':
		parts, err := r.decodeAt(in, depth+1)
		if err != nil {
			return nil, err
		}
		return r.revive(asList(parts))
	}
	return nil, errGarbled
}

func readNumber(in *bufio.Reader, size int) (uint64, error) {
	var raw [8]byte
	_, err := io.ReadFull(in, raw[8-size:])
	return binary.BigEndian.Uint64(raw[:]), err
}

// readText trusts the length only as far as bytes really arrive.
func readText(in *bufio.Reader) (value.Value, error) {
	size, err := readNumber(in, 4)
	if err != nil {
		return nil, err
	}
	if text, err := in.Peek(int(size)); err == nil {
		defer in.Discard(len(text)) //nolint:errcheck // the bytes are in the buffer
		return value.String(text), nil
	}
	text, err := io.ReadAll(io.LimitReader(in, int64(size)))
	if err == nil && uint64(len(text)) < size {
		err = io.ErrUnexpectedEOF
	}
	return value.String(text), err
}

func (r *Runtime) decodeItems(in *bufio.Reader, tag byte, depth int) (value.Value, error) {
	count, err := readNumber(in, 4)
	if tag == 'h' {
		count *= 2
	}
	items := make(value.Array, 0, min(count, 1024))
	for ; count > 0 && err == nil; count-- {
		var item value.Value
		item, err = r.decodeAt(in, depth+1)
		items = append(items, item)
	}
	if err != nil || tag == 'a' {
		return items, err
	}
	hash := value.NewHash(len(items) / 2)
	for i := 0; i < len(items); i += 2 {
		hash.Set(items[i], items[i+1])
	}
	return hash, nil
}

func (r *Runtime) revive(parts arguments) (value.Value, error) {
	switch parts.text(0) {
	case "regexp":
		re, err := regexp.CompileFlags(parts.text(1), regexp.Flags(parts.number(2)))
		if err != nil {
			r.unreadable = err
			return value.Undef, nil
		}
		return re, nil
	case "kept":
		if i := parts.number(1); 0 <= i && i < len(r.kept.values) {
			return r.kept.values[i], nil
		}
	case "own":
		return ownObject{parts.text(1), value.Int(parts.number(2))}, nil
	case "symbol":
		return value.Symbol(parts.text(1)), nil
	case "sensitive":
		return value.NewSensitive(parts.at(1)), nil
	case "binary":
		return value.Binary(parts.text(1)), nil
	case "reference":
		// A function that returns a Puppet::Resource marks it, since that prints unlike a type.
		ref := value.NewRef(parts.text(1), parts.text(2))
		ref.Passed = parts.at(3) == value.Bool(true)
		return ref, nil
	case "handle":
		if i := parts.number(1); 0 <= i && i < len(r.handles) {
			return r.handles[i], nil
		}
	}
	return nil, errGarbled
}

// takeUnreadable returns the fault of a value in the last message that was
// well sent but has no counterpart here. The message is read to its end all
// the same, so the conversation can go on.
func (r *Runtime) takeUnreadable() error {
	err := r.unreadable
	r.unreadable = nil
	return err
}

func (r *Runtime) result(v value.Value) (value.Value, error) {
	if err := r.takeUnreadable(); err != nil {
		return nil, err
	}
	return v, nil
}
