//go:build !linux

package cli

// RelaxTimers does nothing but on Linux.
func RelaxTimers() {}
