package pkg

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/types/provider"
)

type apk struct{}

// parseAPK reads "NAME-VERSION-rRELEASE". A virtual package's version has no release.
func parseAPK(word string) (status, bool) {
	cut := strings.LastIndexByte(word, '-')
	if cut > 0 && strings.HasPrefix(word[cut:], "-r") {
		cut = strings.LastIndexByte(word[:cut], '-')
	}
	if cut <= 0 {
		return status{}, false
	}
	return status{name: word[:cut], versions: []string{word[cut+1:]}}, true
}

func parseAPKs(text string) []status {
	var all []status
	for line := range strings.Lines(text) {
		// apk's warnings, which have spaces, come on the same output.
		found, ok := parseAPK(strings.TrimSpace(line))
		if ok && len(strings.Fields(line)) == 1 {
			all = append(all, found)
		}
	}
	return all
}

func (apk) list(tools provider.Tools, _ string) ([]status, error) {
	output, err := tools.Output("apk", "info", "-v")
	return parseAPKs(output), err
}

// apkName returns a name without the tag of a repository, as in "app@testing".
func apkName(r request) string {
	name, _, _ := strings.Cut(r.name, "@")
	return name
}

func (apk) query(r request) (status, error) {
	const notInstalled = 1
	args := []string{"apk", "info", "-v", "-e", apkName(r)}
	result, err := r.tools.Ask(args...)
	if err == nil && result.Status > notInstalled {
		err = r.tools.Failure(result, args...)
	}
	found := parseAPKs(result.Stdout)
	if len(found) > 0 && (found[0].name == apkName(r) || r.allowVirtual && !r.unwanted()) {
		return found[0], err
	}
	return status{name: apkName(r), gone: purged}, err
}

// satisfies takes a version without its release for any release, as apk's "~" does.
func (apk) satisfies(_ request, have status, want string) bool {
	return have.versions[0] == want || strings.HasPrefix(have.versions[0], want+"-r")
}

func (apk) latest(r request, have status) (string, error) {
	output, err := r.tools.Output("apk", "version", have.name)
	for line := range strings.Lines(output) {
		// The line is "NAME-VERSION < AVAILABLE" if there is a newer one.
		words := strings.Fields(line)
		if len(words) >= 3 && words[1] == "<" {
			return words[2], err
		}
	}
	return have.versions[0], err
}

func (apk) install(r request, _ status) error {
	wanted := []string{r.name}
	switch {
	case r.source != "":
		wanted = []string{r.source}
	case r.want == latest:
		wanted = []string{"--upgrade", r.name}
	case r.exact() && strings.ContainsAny(r.want, "<>=~ "):
		return fmt.Errorf("apk takes one version, and not the range '%s'", r.want)
	case r.exact() && strings.Contains(r.want, "-r"):
		wanted = []string{r.name + "=" + r.want}
	case r.exact():
		wanted = []string{r.name + "~" + r.want}
	}
	return r.do(slices.Concat([]string{"apk", "add", "--no-progress"}, r.installOptions, wanted)...)
}

func (apk) remove(r request, have status) error { return apkRemove(r, have) }
func (apk) purge(r request, have status) error  { return apkRemove(r, have, "--purge") }

func apkRemove(r request, have status, options ...string) error {
	return r.do(slices.Concat([]string{"apk", "del", "--no-progress"}, options, r.uninstallOptions, []string{have.name})...)
}
