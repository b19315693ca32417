package settings

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"bunraku/internal/settings/setting"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/settings.md")

func referenceTables() string {
	var active, unsupported strings.Builder
	var inert []string
	for _, d := range setting.Definitions() {
		kind, fallback := d.Kind.String(), ""
		if d.Choices != nil {
			kind = strings.Join(d.Choices, ", ")
		}
		if d.Default != "" {
			fallback = "`" + d.Default + "`"
		}
		switch doc := strings.ReplaceAll(d.Doc, "$", `\$`); d.Support {
		case setting.Active:
			fmt.Fprintf(&active, "| `%s` | %s | %s | %s |\n", d.Name, kind, fallback, doc)
		case setting.Unsupported:
			fmt.Fprintf(&unsupported, "| `%s` | %s | %s |\n", d.Name, fallback, doc)
		default:
			inert = append(inert, "`"+d.Name+"`")
		}
	}
	return "\n## Every setting\n\n| Setting | Kind | Default | Meaning |\n| --- | --- | --- | --- |\n" + active.String() +
		"\n## Unsupported settings\n\nAny value but the default is an error when compiling or applying, since ignoring it would change the result.\n\n" +
		"| Setting | Default | What happens instead |\n| --- | --- | --- |\n" + unsupported.String() +
		"\n## Settings without effect\n\nThese tune Puppet's internals, its agent, its server or its CA. They are accepted, and `config print` and\n" +
		"`$settings::name` give them back.\n\n" + strings.Join(inert, ", ") + "\n"
}

func TestTheManualListsEverySetting(t *testing.T) {
	const path, marker = "../../docs/settings.md", "<!-- The rest is written by: go test ./internal/settings -update -->\n"
	head, tables, found := strings.Cut(string(must(os.ReadFile(path))(t)), marker)
	if found && *update {
		if err := os.WriteFile(path, []byte(head+marker+referenceTables()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if tables != referenceTables() {
		t.Error("docs/settings.md is out of date: run go test ./internal/settings -update")
	}
}
