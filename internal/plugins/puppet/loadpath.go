package puppet

import (
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/ruby/interp"
)

func newLoadPath(*interp.VM) interp.Object { return &statelessObject{loadPathClass} }

// missingFolders are those on the load path that do not exist. Code often adds a
// neighbouring module's lib by a relative path, which a link then leads astray.
type missingFolders []string

// extendLoadPath accepts a folder that changes nothing: the lib of the caller's own module, or one that is missing.
func extendLoadPath(c *interp.Call) (interp.Object, error) {
	files := runtimeOf(c).config.Files
	lib := modulesLib(c)
	if lib == "" {
		missing := interp.StateOf[missingFolders](c.VM)
		*missing = append(*missing, c.Text(0))
	} else if !strings.HasPrefix(files.find(c.File()), filepath.Dir(lib)+"/") {
		c.Unknown()
	}
	return c.Self, nil
}

// loadPathIncludes knows only that each module's lib is on the load path, and which missing folders are.
func loadPathIncludes(c *interp.Call) (interp.Object, error) {
	return interp.Bool(modulesLib(c) != "" || slices.Contains(*interp.StateOf[missingFolders](c.VM), c.Text(0))), nil
}

// modulesLib returns the real path of the first argument, or "" if that is missing. It declines any other but a module's lib.
func modulesLib(c *interp.Call) string {
	r, written := runtimeOf(c), c.Text(0)
	files := r.config.Files
	lib := files.find(written)
	// Ruby's own load path may have missing folders too, but none of this name.
	if lib == "" && filepath.IsAbs(written) && filepath.Base(written) == "lib" {
		return ""
	}
	// Most are in a folder of their module's name, which spares resolving every module's.
	module, isNamed := r.config.Environment.Module(filepath.Base(filepath.Dir(lib)))
	isThatModules := isNamed && slices.Contains(r.config.Environment.PluginModules(), module) && files.find(module.Path("lib")) == lib
	if !isThatModules && !slices.Contains(files.libs(), lib) {
		c.Unknown()
	}
	return lib
}
