package textfile

import (
	"fmt"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// RefuseLists returns an error if one of these attributes is a list of other
// than one value. The modules use the first in silence, and lose the others.
func RefuseLists(d *resource.Declaration, names ...string) error {
	for _, name := range names {
		list, isList := d.Value(name).(value.Array)
		if count := len(value.Flatten(list)); isList && count != 1 {
			return fmt.Errorf("%s is an array of %d values, and must be one; join them as the file's reader expects", name, count)
		}
	}
	return nil
}
