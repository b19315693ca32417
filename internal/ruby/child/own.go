package child

import (
	"strings"
	"unsafe"

	"bunraku/internal/value"
)

// ownObjects holds the symbols and other objects that Ruby has given to the
// functions that it is calling. Those see text. But a plugin that passes
// :none as lookup's default must get :none back, and the string "none" if that
// is in the data. So each has a copy of its text, and is known by its address.
type ownObjects []ownObject

type ownObject struct {
	text   string
	number value.Int
}

func (o *ownObjects) add(text string, number value.Int) value.String {
	text = strings.Clone(text)
	if text != "" { // which has no address
		*o = append(*o, ownObject{text, number})
	}
	return value.String(text)
}

func (o ownObjects) find(text value.String) (number value.Int, found bool) {
	for _, object := range o {
		if len(object.text) == len(text) && unsafe.StringData(object.text) == unsafe.StringData(string(text)) {
			return object.number, true
		}
	}
	return 0, false
}
