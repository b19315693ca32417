package secrets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/diag"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newKeys(t testing.TB) *Keys {
	dir := t.TempDir()
	check(t, NewPair{dir + "/pkcs7_private_key", dir + "/pkcs7_public_key", 2048, "/CN=test", "sha256"}.Create())
	return NewKeys(func(name string) string { return filepath.Join(dir, name) })
}

var quiet = diag.LoggerFunc(func(diag.Entry) {})

func sealed(t testing.TB, k *Keys, text string) string {
	out, err := k.Seal(&diag.Source{Text: text})
	check(t, err)
	return out
}

// edit has a function stand for the user, and returns the file afterwards. No draft may be left.
func edit(t *testing.T, k *Keys, before string, change func(shown, path string) string) (string, error) {
	path := t.TempDir() + "/a.eyaml"
	check(t, os.WriteFile(path, []byte(before), 0o640))
	var folder string
	_, err := k.Edit(t.Context(), Edit{Path: path, Log: quiet, Retry: func(error) bool { return false }, Editor: func(_ context.Context, draft string) error {
		shown, err := os.ReadFile(draft)
		folder = filepath.Dir(draft)
		return errors.Join(err, os.WriteFile(draft+"~", shown, 0o644), os.WriteFile(draft, []byte(change(string(shown), path)), 0o600))
	}})
	if _, err := os.Stat(folder); err == nil {
		t.Errorf("%s is left", folder)
	}
	after, readErr := os.ReadFile(path)
	check(t, readErr)
	return string(after), err
}

func replacing(pairs ...string) func(string, string) string {
	return func(shown, _ string) string { return strings.NewReplacer(pairs...).Replace(shown) }
}

func TestAnEditKeepsEveryOtherByte(t *testing.T) {
	k := newKeys(t)
	awkward, err := k.Encrypt("a]!b")
	check(t, err)
	foreign := sealed(t, newKeys(t), "DEC::PKCS7[x]!")
	head := sealed(t, k, "---\n# note\na: >\n    DEC::PKCS7[one\ntwo]!\nb: 'DEC::PKCS7[]!'  \n") + "c: " + awkward + "\n# " + foreign + "\nd: "
	for name, save := range map[string]func(string) string{
		"plain": func(text string) string { return text },
		"BOM":   func(text string) string { return "\ufeff" + text },
		"CRLF":  func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		before := save(head) + sealed(t, k, "DEC::PKCS7[old]!")
		if after, err := edit(t, k, before, replacing()); after != before || err != nil {
			t.Errorf("%s: no edit gives %v:\n%s", name, err, after)
		}
		after, err := edit(t, k, before, replacing("[old]", "[hunter2]", "one\ntwo", save("one\ntwo")[len(save("")):]))
		check(t, err)
		token, kept := strings.CutPrefix(after, save(head))
		plain, err := k.Decrypt(&diag.Source{Text: token})
		if !kept || plain != "hunter2" || err != nil {
			t.Errorf("%s: %q, %v:\n%s", name, plain, err, after)
		}
	}
}

func TestAnIndentedBlockStaysYAML(t *testing.T) {
	k := newKeys(t)
	before := sealed(t, k, "a: >\n  DEC::PKCS7[x]!\n")
	after, err := edit(t, k, before, replacing("a: >\n", "top:\n    a: >\n    "))
	check(t, err)
	if want := "top:\n    " + strings.TrimRight(strings.ReplaceAll(before, "\n", "\n    "), " "); after != want {
		t.Errorf("got\n%s\nwant\n%s", after, want)
	}
}

func TestAMistakeSavesNothingAndShowsNoSecret(t *testing.T) {
	k := newKeys(t)
	before := sealed(t, k, "a: DEC::PKCS7[one]!\nb: DEC::PKCS7[two]!\n")
	for _, c := range []struct{ old, new, want string }{
		{"[one]!", "[hunter2]", "does not end in ]!"},
		{"[two]!", "[hunter2", "line: 2"},
		{"[one]!", "[a]!hunter2]!", "holds ]!"},
		{"DEC(1)::PKCS7[one", "DEC:PKCS7[hunter2", "plain text"},
		{"DEC(1)::PKCS7[one", "dec::pkcs7[hunter2", "plain text"},
		{"DEC(1)::PKCS7[one", "DEC::GPG[hunter2", "GPG is not supported"},
		{"b: ", "b: 'hunter2 ", "not valid YAML"},
	} {
		after, err := edit(t, k, before, replacing(c.old, c.new))
		if err == nil || after != before || !strings.Contains(err.Error(), c.want) || strings.Contains(diag.Render(err), "hunter2") {
			t.Errorf("%s gives %v", c.new, err)
		}
	}
}

func TestAnothersChangeIsNotOverwritten(t *testing.T) {
	after, err := edit(t, newKeys(t), "a: 1\n", func(_, path string) string {
		check(t, os.WriteFile(path, []byte("a: 2\n"), 0o644))
		return "a: 3\n"
	})
	if after != "a: 2\n" || !strings.Contains(fmt.Sprint(err), "a.eyaml.edited") {
		t.Errorf("got %q, %v", after, err)
	}
}

func FuzzSeal(f *testing.F) {
	k := newKeys(f)
	f.Add("a: DEC::PKCS7[x]!\nb: >\n  DEC(2)::PKCS7[y\nz]!\n")
	f.Fuzz(func(t *testing.T, text string) {
		first, err := k.Seal(&diag.Source{Text: text})
		if err != nil {
			return
		}
		shown, values := k.openNumbered(&diag.Source{Text: first}, quiet)
		again, err := k.seal(&diag.Source{Text: shown}, first, values)
		if err == nil && again != first {
			t.Errorf("%q became %q", first, again)
		}
	})
}
