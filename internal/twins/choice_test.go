package twins

import (
	"os"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/funcs"
	"bunraku/internal/lang/loader"
	"bunraku/internal/settings"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

func chooserFor(dir string) *Chooser {
	return New(loader.New(&settings.Environment{Name: "production", ModulePath: []string{dir}}))
}

var inRuby = fn.Unchecked("f", func(*fn.Call) (value.Value, error) { return value.String("from Ruby"), nil })

func twinOf(t *testing.T, c *Chooser, name string) *fn.Func {
	found, err := c.code.Function(name, "")
	if err != nil || found == nil {
		t.Fatalf("%s is not found: %v", name, err)
	}
	return c.Function(found.Ruby, inRuby)
}

func TestOnlyUnchangedFilesHaveTwins(t *testing.T) {
	const functions = "/lib/puppet/parser/functions/"
	for changed, want := range map[string]string{
		"stdlib/README.md":                    "bool2num",
		"stdlib" + functions + "bool2num.rb":  "",
		"stdlib" + functions + "str2bool.rb":  "",
		"earlier" + functions + "str2bool.rb": "",
		"zlater" + functions + "str2bool.rb":  "bool2num",
	} {
		t.Run(changed, func(t *testing.T) {
			dir := FakeReleases(t, "stdlib 8.5.0")
			WriteFile(t, dir+"/"+changed, "# changed\n")
			c := chooserFor(dir)
			var got []string
			if twinOf(t, c, "bool2num") != nil {
				got = append(got, "bool2num")
			}
			if strings.Join(got, " ") != want {
				t.Errorf("twins: %v, want %s", got, want)
			}
		})
	}
}

func TestWindowsLineEndsKeepTheTwin(t *testing.T) {
	dir := FakeReleases(t, "stdlib 9.7.0")
	path := dir + "/stdlib/lib/puppet/parser/functions/pick.rb"
	text, _ := os.ReadFile(path)
	WriteFile(t, path, strings.ReplaceAll(string(text), "\n", "\r\n"))
	if release, _ := chooserFor(dir).Release(path); release != (Release{"stdlib", "9.7.0"}) {
		t.Errorf("the file is taken for %v", release)
	}
	if _, ok := (*Chooser)(nil).Release(path); ok {
		t.Error("a release is found with twins off")
	}
}

type noTypes struct{ fn.Scope }

func (noTypes) Resolver() datatype.Resolver { return nil }

func TestDeclinedCallsRunInRuby(t *testing.T) {
	reverse := twinOf(t, chooserFor(FakeReleases(t, "stdlib 8.5.0")), "reverse")
	for arg, want := range map[value.Value]value.String{value.String("ab"): "ba", value.Int(1): "from Ruby"} {
		if got, err := reverse.Call(&fn.Call{Args: value.Array{arg}, Scope: noTypes{}}); got != want {
			t.Errorf("reverse(%v) gave %v, %v", arg, got, err)
		}
	}
}

// A function that Puppet has itself is never loaded from stdlib.
func TestFunctionsWithoutATwinAreTheDocumentedOnes(t *testing.T) {
	for release, want := range map[string]string{
		"stdlib 8.5.0": "is_function_available parsehocon pry validate_augeas",
		"stdlib 9.7.0": "parsehocon pry stdlib::parsehocon validate_augeas",
	} {
		t.Run(release, func(t *testing.T) {
			c := chooserFor(FakeReleases(t, release))
			var missing []string
			for _, name := range slices.Compact(slices.Sorted(slices.Values(c.code.FunctionNames("")))) {
				if twin := twinOf(t, c, name); twin == nil && funcs.Library()[name] == nil && name != "getvar" {
					missing = append(missing, name)
				}
			}
			if got := strings.Join(missing, " "); got != want {
				t.Errorf("without a twin: %s", got)
			}
		})
	}
}
