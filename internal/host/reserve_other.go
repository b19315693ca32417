//go:build !linux

package host

import "os"

// reserve leaves it to the write to find the disk full.
func reserve(*os.File, int64) error { return nil }
