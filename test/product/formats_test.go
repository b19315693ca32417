package product

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"bunraku/internal/testenv"
)

// The archive stored-1.txt is an agent's vardir as the first release left it. It must never change.
func storedSite(t *testing.T) site {
	t.Parallel()
	s := newSite(t, "site")
	s.unpack("stored-1.txt")
	return s
}

func TestWhatAnAgentStoredStillOpens(t *testing.T) {
	s := storedSite(t)
	const sum = "01d09d19c2139a46aebfb577780d123d7396e97201bc7ead210a2ebff8239dee"
	s.expect(0, "filebucket get --local "+sum, "old\n")
	s.expect(0, "filebucket list --local", sum, "/srv/sample/conf")
	s.expect(0, "ssl show", "CN=node")
	s.expect(0, "agent --fingerprint", "66:8E:13:4E:01:F9:2A:13")
	s.expect(1, "agent --test --server_list "+strings.TrimPrefix(s.web, "http://"), "Reason: 'upgrading'")

	stored := map[string]string{"state/last_run_report.yaml": "", "public/last_run_summary.yaml": ""}
	for name := range stored {
		stored[name] = s.read("var/" + name)
	}
	s.expect(0, "apply --catalog var/client_data/catalog/node.json --noop",
		"Notify[rich]/message: current_value 'absent', should be {\n  'binary' => Binary(\"AP8=\"),\n  'deferred' => 'LATE'\n}",
		"Notify[secret]/message: current_value [redacted]", "File[/srv/sample/conf]/mode: audit change: previously recorded value '0644'")
	s.expect(0, "apply --catalog var/client_data/catalog/node.json --noop --tags exec", "Exec[/bin/false]: A refresh is still owed")

	const agentOnly = "initial_environment: converged_environment: plugin_sync: fact_generation:"
	// Nothing of ours reads an old report, but scripts read the fields that it had.
	s.expect(0, "apply -e notify{a:}exec{'/bin/false':}file{'"+s.path("f")+"':content=>a}")
	for name, old := range stored {
		now := s.read("var/" + name)
		for _, field := range regexp.MustCompile(`(?m)^[ -]{0,6}[a-z_]+:`).FindAllString(old, -1) {
			if !strings.Contains(now, "\n"+field) && !strings.Contains(agentOnly, strings.TrimSpace(field)) {
				t.Errorf("%s has lost the field %q", name, field)
			}
		}
	}
}

func TestWhatALaterReleaseStoredIsRefusedAndLeftAlone(t *testing.T) {
	s := storedSite(t)
	for _, c := range []struct{ file, from, to, command, want string }{
		{"var/client_data/catalog/node.json", `"catalog_format":2`, `"catalog_format":3`, "apply --noop --catalog var/client_data/catalog/node.json", "format 3, and the newest known is 2"},
		{"var/state/state.json", `"version": 1`, `"version": 2`, "apply -e notify{a:}", "a later release"},
	} {
		later := strings.Replace(s.read(c.file), c.from, c.to, 1)
		s.write(c.file, later)
		if s.expect(1, c.command, c.want); s.read(c.file) != later {
			t.Errorf("%s was changed", c.file)
		}
	}
}

func TestACachedSchemaOfAnotherVersionIsMadeAnew(t *testing.T) {
	testenv.Program(t, "ruby")
	s := storedSite(t)
	s.write("code/modules/m/lib/puppet/type/note.rb", "Puppet::Type.newtype(:note) { newparam(:name); newparam(:colour) }")
	// Only what Ruby itself has read is cached.
	const compile = "compile --no-twins --code note{a:colour=>red}"
	s.expect(0, compile)
	entries, _ := filepath.Glob(s.path("var/ruby_types/note-*"))
	if len(entries) != 1 {
		t.Fatalf("the cache has %q", entries)
	}
	name := "var/ruby_types/" + filepath.Base(entries[0])
	entry := s.read(name)
	s.write(name, strings.ReplaceAll(entry, "colour", "shade"))
	s.expect(1, compile, "no parameter named 'colour'")
	s.write(name, strings.NewReplacer("colour", "shade", `"format":1`, `"format":2`).Replace(entry))
	if s.expect(0, compile); s.read(name) != entry {
		t.Error("the entry was not made anew")
	}
}

func TestEachFormatThatTheManualListsHasItsSample(t *testing.T) {
	page, err := os.ReadFile("../../docs/formats.md")
	if err != nil {
		t.Fatal(err)
	}
	kept, _, _ := strings.Cut(string(page), "## Caches")
	for _, row := range regexp.MustCompile(`(?m)^\| (.*) \|.*\|.*\|(.*)\|$`).FindAllStringSubmatch(kept, -1) {
		samples := regexp.MustCompile("`((?:internal|test)/[^`]*)`").FindAllStringSubmatch(row[2], -1)
		if len(samples) == 0 && row[1] != "What" && row[1] != "---" {
			t.Errorf("%s has no sample", row[1])
		}
		for _, sample := range samples {
			if _, err := os.Stat("../../" + sample[1]); err != nil {
				t.Error(err)
			}
		}
	}
}
