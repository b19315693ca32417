//go:build !linux

package stdlib

import "bunraku/internal/ruby/interp"

func readDirNames(string) ([]string, error) {
	interp.Decline("the order of a directory's entries on this system")
	return nil, nil
}
