package plugins

import (
	"context"

	"bunraku/internal/resource"
	"bunraku/internal/types/file"
)

// sources implements child.Sources with what the type file reads from.
type sources struct {
	ctx  context.Context
	host *Host
}

// run returns the run that is being applied, or else one with no catalog, whose sources are local.
func (s sources) run() *resource.Run {
	if s.host.run != nil {
		return s.host.run
	}
	return &resource.Run{Context: s.ctx, Settings: s.host.code.Settings, Environment: s.host.code.Environment}
}

func (s sources) Kind(source string) (string, error) { return file.SourceKind(s.run(), source) }

func (s sources) Read(source string) (string, bool, error) { return file.ReadSource(s.run(), source) }
