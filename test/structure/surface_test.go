package structure

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bunraku/internal/cli/bunraku"
	"bunraku/internal/cli/server"
	"bunraku/internal/settings/setting"
	"bunraku/internal/testenv"
)

// commands returns every command of both programs. The hidden ones count: an
// orchestrator calls them on its hosts.
func commands() []*cobra.Command {
	all := []*cobra.Command{bunraku.Root(), server.Root(nil)}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Commands()...)
	}
	return all
}

func TestCommandsAndFlagsStay(t *testing.T) {
	var lines []string
	for _, command := range commands() {
		path := command.CommandPath()
		lines = append(lines, path)
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			takes := " VALUE"
			if flag.NoOptDefVal != "" {
				takes = ""
			}
			lines = append(lines, path+" --"+flag.Name+takes)
			if flag.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("%s -%s is --%s", path, flag.Shorthand, flag.Name))
			}
		})
	}
	slices.Sort(lines)
	testenv.Pin(t, "testdata/commands.txt", lines)
}

func TestSettingsStay(t *testing.T) {
	var lines []string
	for _, definition := range setting.Definitions() {
		lines = append(lines, definition.Name+" "+definition.Kind.String())
	}
	slices.Sort(lines)
	testenv.Pin(t, "testdata/settings.txt", lines)
}

func TestEveryHelpHasAnExampleOfItsCommand(t *testing.T) {
	for _, command := range commands() {
		if !command.Hidden && !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("'%s --help' has no example of it", command.CommandPath())
		}
	}
}

// code finds a page's fenced blocks and quotations.
var code = regexp.MustCompile("(?s)```.*?```|`[^`]+`")

// commandLine finds a command at the start of a line, a quotation or a pipeline's part.
var commandLine = regexp.MustCompile("(?m)(?:^ *|`|[$|&] |<\\()(bunraku(?:-server)?) ([^`|;#<>&\n]*)")

// The manual's tests run the commands that need no root and no other machine. The rest must at least exist.
func TestExamplesAndTheManualUseRealCommandsAndFlags(t *testing.T) {
	texts, programs := map[string]string{}, map[string]*cobra.Command{}
	for _, command := range commands() {
		texts[command.CommandPath()+" --help"], programs[command.Root().Name()] = command.Example, command.Root()
	}
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		texts[page] = strings.Join(code.FindAllString(strings.ReplaceAll(string(content), "\\\n", ""), -1), "\n")
	}
	for where, text := range texts {
		for _, m := range commandLine.FindAllStringSubmatch(text, -1) {
			if fault := faultOf(programs[m[1]], strings.Fields(m[2])); fault != "" {
				t.Errorf("%s: %s: %s", where, m[0], fault)
			}
		}
	}
}

func faultOf(program *cobra.Command, words []string) string {
	called, _, _ := program.Find(words)
	if called == program {
		return "there is no such command"
	}
	for _, word := range words {
		if word == "--" {
			break // The rest are another program's.
		}
		name, isFlag := strings.CutPrefix(word, "--")
		name, _, _ = strings.Cut(name, "=")
		_, isSetting := setting.Lookup(strings.TrimPrefix(name, "no-"))
		if isFlag && !isSetting && called.Flag(name) == nil {
			return "there is no flag " + word
		}
	}
	return ""
}
