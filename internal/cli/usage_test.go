package cli_test

import (
	"strings"
	"testing"

	"bunraku/internal/cli"
	"bunraku/internal/cli/bunraku"
)

func TestAWrongCommandLineSaysWhatIsWanted(t *testing.T) {
	for line, want := range map[string]string{
		"diff":                "bunraku diff takes REVISION [REVISION] | CATALOG CATALOG, and was given none\n  See 'bunraku diff --help'.",
		"filebucket list a b": "bunraku filebucket list takes no arguments, and was given 'a' 'b'",
		"apply --nooop":       "unknown flag: --nooop\n  Did you mean '--noop'?",
		"check --formt json":  "Did you mean '--format'?",
		"apply -Z":            "See 'bunraku apply --help'.",
		"facts --format xml":  "use text, json or yaml",
		"aply --test site.pp": "bunraku has no command \"aply\"",
		"code deplyo --check": "bunraku code has no command \"deplyo\"",
		"--nooop":             "unknown flag: --nooop",
		"aply":                "Did you mean 'apply'?",
	} {
		var complaint strings.Builder
		root := bunraku.Root()
		root.SetErr(&complaint)
		if status := cli.Execute(root, strings.Fields(line)); status != 1 || !strings.Contains(complaint.String(), want) {
			t.Errorf("%s exits with %d:\n%s", line, status, &complaint)
		}
	}
}

func TestEveryCommandIsListedUnderAJob(t *testing.T) {
	var help strings.Builder
	root := bunraku.Root()
	root.SetOut(&help)
	status := cli.Execute(root, []string{"--help"})
	if status != 0 || !strings.Contains(help.String(), "Start here:\n  doctor") || strings.Contains(help.String(), "Additional Commands") {
		t.Errorf("--help exits with %d:\n%s", status, &help)
	}
}
