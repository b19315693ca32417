//go:build system

package rubytest

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"bunraku/internal/testenv"
	"bunraku/internal/value"
)

// A type loads its providers, which run code as they do, so this needs a machine to spare.
func TestSystemEveryTypeOfTheModulesLoads(t *testing.T) {
	testenv.Disposable(t)
	modules := testenv.Modulepath(t)
	paths, _ := filepath.Glob(filepath.Join(modules, "*/lib/puppet/type/*.rb"))
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = strings.TrimSuffix(filepath.Base(path), ".rb")
	}
	n := newNode(t, function(`"loaded #{args[0].count { |name| Puppet::Type.type(name) }}"`))
	n.flags["modulepath"] += ":" + modules
	if len(names) < 200 {
		t.Fatalf("%s has only %d types", modules, len(names))
	}
	want(t, n.apply("notice(m::f("+value.Inspect(value.Strings(names))+"))"), "loaded "+strconv.Itoa(len(names)))
}
