// Package twins decides when Go may stand in for a module's Ruby: only if the
// plugin's file, and every helper that it loads, has the parsed code that it has in
// a release that the twin was tested against.
//
//	twins.go    Chooser
//	types.go    the twins of resource types
//	bundled.go  the native types, as twins of the modules that Puppet bundles
//	release/    which releases have a type's files, by their parsed code
//	textfile/   what the types that edit a file share
//	anchor/ fileline/ concat/ inifile/  resource types
//	parity/     tests of the types against Puppet running the Ruby
package twins

import (
	"bunraku/internal/lang/loader"
	"bunraku/internal/twins/release"
)

// Chooser finds twins for one environment's plugins. It reads each file once,
// and is safe for concurrent use. A nil Chooser finds none.
type Chooser struct {
	code  *loader.Loader
	files release.Finder
}

// New returns a Chooser for an environment's code.
func New(code *loader.Loader) *Chooser {
	return &Chooser{code: code, files: release.Finder{Table: release.Known}}
}
