package concat

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/settings"
	"bunraku/internal/types/file"
	"bunraku/internal/value"
)

var newest = Release{CreateEmptyFile: true, TagLists: true}

// assemble runs a concat_file as a transaction would, and returns the file's changes and content.
func assemble(t *testing.T, attributes []any, fragments ...[]any) ([]*resource.Change, string, error) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	h := resourcetest.New(t, func(run *resource.Run) resource.Type {
		return byType{"File": file.New(run), "Concat_file": newest.NewFile(run), "Concat_fragment": newest.NewFragment(run)}
	})
	var err error
	h.Run.Settings, err = settings.Isolated(dir, nil)
	must(err)
	c, err := h.Add(resourcetest.Decl("concat_file", dir+"/f", attributes...))
	must(err)
	for i, attributes := range fragments {
		_, err := h.Add(resourcetest.Decl("concat_fragment", fmt.Sprint("part", i), append(attributes, "target", dir+"/f")...))
		must(err)
	}
	generated, err := c.(resource.Generator).Generate()
	must(err)
	f, err := h.Add(generated[0].Decl)
	must(err)
	if _, err := c.(resource.LateGenerator).GenerateLate(); err != nil {
		return nil, "", err
	}
	changes, err := h.Converge(f)
	must(err)
	content, err := os.ReadFile(dir + "/f")
	return changes, string(content), err
}

func TestFragmentsAreOrderedAndJoined(t *testing.T) {
	ten, nine := []any{"content", "ten", "order", 10}, []any{"content", "nine\n", "order", "9"}
	a, b := []any{"content", `{"a": [1], "k": 1}`}, []any{"content", `{"a": [2, 1], "k": 2, "e": {}}`}
	for _, c := range []struct {
		want                      string
		attributes, first, second []any
	}{
		{"nine\nten", nil, ten, nine},
		{"ten\nnine\n", []any{"order", "alpha", "ensure_newline", true}, ten, nine},
		{"only one is a number", nil, ten, []any{"content", "", "order", "last"}},
		{"Duplicate key 'k'", []any{"format", "json"}, a, b},
		{"---\na:\n- 1\n- 2\nk: 1\ne: {}\n", []any{"format", "yaml", "force", true}, a, b},
		{"[\n  [\n\n  ],\n  {\n  }\n]", []any{"format", "json-array-pretty"}, []any{"content", "[]"}, []any{"content", "{}"}},
		{"no such file", []any{"create_empty_file", false}, []any{"content", ""}, []any{"content", ""}},
		{"Could not retrieve source(s) /no/such", nil, ten, []any{"source", "/no/such"}},
	} {
		if _, got, err := assemble(t, c.attributes, c.first, c.second); got != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

func TestOneSensitiveFragmentMakesTheFileSensitive(t *testing.T) {
	plain, secret := []any{"content", `{"pw": ""}`}, []any{"content", value.NewSensitive(value.String(`{"pw": "hunter2"}`))}
	if changes, got, _ := assemble(t, nil, plain, secret); !strings.Contains(got, "hunter2") || !changes[0].Sensitive {
		t.Errorf("wrote %q with the change %+v", got, changes[0])
	}
	if _, _, err := assemble(t, []any{"format", "json"}, plain, secret); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a conflict gave %v", err)
	}
}

// byType lets one harness hold resources of several types.
type byType map[string]resource.Type

func (byType) Schema() *resource.Schema { return newest.FileSchema() }

func (b byType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	return b[decl.Type].Declare(ctx, decl)
}
