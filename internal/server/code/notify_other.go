//go:build !linux

package code

// notifier watches nothing here, so every check is a scan.
type notifier struct{}

func newNotifier() *notifier         { return &notifier{} }
func (*notifier) add(string)         {}
func (*notifier) follow(string) bool { return false }
func (*notifier) complete() bool     { return false }
func (*notifier) fired() bool        { return false }
func (*notifier) close()             {}

func isRemote(string) bool { return false }
