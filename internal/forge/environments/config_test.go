package environments

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/testenv"
)

const oneSource = "sources:\n  main:\n    remote: /r\n    basedir: /b\n"

func TestAFaultyConfigurationIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "no sources",
		"sources: {a: }":                        "needs a remote and a basedir",
		"sources: [a]":                          "line 1",
		"sources: {a: {type: exec}}":            "only git is supported",
		oneSource + "    invalid_branches: x":   "none of correct_and_warn",
		oneSource + "postrun: /bin/true":        "line 5",
		oneSource + "git: {github_app_id: 1}":   "github_app_id is not supported",
		oneSource + "deploy: {purge_levels: x}": `purge level "x"`,
		oneSource + "forge: {authorization_token: 'Bearer hunter2}": "line: 5",
	} {
		_, err := parseConfig("r10k.yaml", text)
		if err == nil || strings.Contains(diag.Render(err), "hunter2") {
			t.Fatalf("%q gives %v", text, err)
		}
		contains(t, err.Error(), want, "r10k.yaml")
	}
}

func TestAConfigurationIsReadHoweverItIsSaved(t *testing.T) {
	text := oneSource + "    prefix: yes\n    prefx: a\ndeploy:\n  purge_levels:\n  - :environment"
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n")} {
		c, err := parseConfig("r10k.yaml", saved)
		check(t, err)
		same(t, fmt.Sprint(c.Sources["main"].prefix(), *c.Deploy.PurgeLevels, len(c.Warnings)), "main_[environment] 1")
		contains(t, diag.Render(c.Warnings[0]), `"prefx"`, "line: 6", "prefix")
	}
}

func TestGitGetsEachRepositorysKeyAndToken(t *testing.T) {
	testenv.Program(t, "git")
	token := t.TempDir() + "/a token"
	check(t, os.WriteFile(token, []byte("hunter2\r\n"), 0o600))
	c, err := parseConfig("r10k.yaml", oneSource+"git: {private_key: /all, repositories: [{remote: r, private_key: /my key, oauth_token: "+token+"}]}")
	check(t, err)
	contains(t, fmt.Sprint(c.gitEnv("other")), "-i /all]")
	contains(t, fmt.Sprint(c.gitEnv("r")), "-i '/my key'")
	ask := exec.Command("git", "credential", "fill")
	ask.Env = append(c.gitEnv("r"), "PATH="+os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1")
	ask.Stdin = strings.NewReader("protocol=https\nhost=git.example.com\n")
	answer, err := ask.Output()
	check(t, err)
	contains(t, string(answer), "username=x-oauth-token\npassword=hunter2\n")
}

func FuzzParseConfig(f *testing.F) {
	f.Add(oneSource + "    prefix: &a true\n    strip_component: *a\ndeploy: {purge_levels: [:deployment]}\ngit: {repositories: [{remote: a}]}")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseConfig("r10k.yaml", text)
		if err != nil {
			return
		}
		for _, s := range c.Sources {
			if s.Remote == "" || s.BaseDir[0] != '/' {
				t.Errorf("accepted the source %+v", s)
			}
		}
	})
}
