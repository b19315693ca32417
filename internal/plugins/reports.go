package plugins

import (
	"fmt"

	"bunraku/internal/lang/loader"
)

// ProcessReport runs a module's report processor on a report in JSON. Unlike the host's
// other methods it may be called for several at once, and they then take turns.
func (h *Host) ProcessReport(name string, content []byte) error {
	path, found := h.code.Loader.Require("puppet/reports/" + name + ".rb")
	if !found {
		return fmt.Errorf("it is not store, http, log or none, and no module has lib/puppet/reports/%s.rb", name)
	}
	h.reporting.Lock()
	defer h.reporting.Unlock()
	return h.ruby.ProcessReport(h.inRuby("report processor", &loader.Plugin{Name: name, Path: path}), content)
}
