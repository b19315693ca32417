//go:build !linux

package diff

// opens watches nothing here, since only Linux tells of a file that is opened.
type opens struct{}

func watchOpens([]string) *opens   { return &opens{} }
func (*opens) watches(string) bool { return false }
func (*opens) has(string) bool     { return false }
func (*opens) close()              {}
