package rawjson

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
)

// Kind returns jsonb's name for a value's type.
func Kind(text string) string {
	switch {
	case IsString(text):
		return "string"
	case isNumber(text):
		return "number"
	case IsArray(text):
		return "array"
	case IsObject(text):
		return "object"
	case text == "null":
		return "null"
	}
	return "boolean"
}

// The first byte of a key, in jsonb's order of types.
const (
	nullKey byte = iota + 1
	stringKey
	numberKey
	falseKey
	trueKey
	arrayKey
	objectKey
)

// AppendKey appends bytes that sort as the value does, and are equal for equal values: 4 and 4.0 have one key.
func AppendKey(out []byte, text string) []byte {
	switch {
	case IsString(text):
		return appendTextKey(append(out, stringKey), Text(text))
	case isNumber(text):
		return appendNumberKey(append(out, numberKey), text)
	case text == "null":
		return append(out, nullKey)
	case text == "false":
		return append(out, falseKey)
	case text == "true":
		return append(out, trueKey)
	}
	members, kind := membersOf(text), arrayKey
	if IsObject(text) {
		kind = objectKey
		SortMembers(members)
	}
	out = binary.BigEndian.AppendUint32(append(out, kind), uint32(len(members)))
	for _, member := range members {
		out = AppendKey(appendTextKey(out, member.Key), member.Value)
	}
	return out
}

// appendTextKey ends with NUL, which cleaned text never has.
func appendTextKey(out []byte, text string) []byte { return append(append(out, text...), 0) }

// appendNumberKey writes the nearest float, and then how far an integer is from it.
func appendNumberKey(out []byte, text string) []byte {
	x, _ := strconv.ParseFloat(text, 64)
	const sign = 1 << 63
	bits := math.Float64bits(math.Abs(x)) | sign
	if x < 0 {
		bits = ^bits
	}
	distance := int64(0)
	n, err := strconv.ParseInt(text, 10, 64)
	if err == nil && x >= sign {
		distance = n - math.MaxInt64 - 1
	} else if err == nil {
		distance = n - int64(x)
	}
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64(out, bits), uint16(distance+math.MaxInt16))
}

// Contains reports whether a value has all that a part has: each of its keys, or each of its items in any order.
func Contains(whole, part string) bool {
	if Kind(whole) != Kind(part) {
		return false
	}
	if !IsObject(part) && !IsArray(part) {
		return bytes.Equal(AppendKey(nil, whole), AppendKey(nil, part))
	}
	members := membersOf(whole)
	for key, wanted := range Members(part) {
		if !slices.ContainsFunc(members, func(m Member) bool { return m.Key == key && Contains(m.Value, wanted) }) {
			return false
		}
	}
	return true
}
