package concat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/types/file"
	"bunraku/internal/types/file/source"
	"bunraku/internal/value"
)

type fragmentType struct {
	Release
	run   *resource.Run
	files directory
}

// NewFragment returns concat_fragment for one run.
func (r Release) NewFragment(run *resource.Run) resource.Type {
	return &fragmentType{Release: r, run: run, files: directory{typeName: "concat_file", addressOf: r.fileAddress}}
}

func (*fragmentType) Schema() *resource.Schema { return fragmentSchema() }

type fragment struct {
	resource.Stateless
	address
	t              *fragmentType
	ctx            resource.Context
	order, content string
	tag            value.Value
	// sources is nil if there is content.
	sources []string
	secret  bool
}

func (t *fragmentType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := fragmentSchema().Read(decl)
	f := &fragment{
		Stateless: resource.Stateless(d.String("name")),
		address:   fragmentAddress(decl), t: t, ctx: ctx, order: d.String("order"),
		content: d.String("content"), sources: d.Strings("source"), secret: d.Sensitive("content") || d.Sensitive("source"),
	}
	f.tag, _ = decl.Get("tag")
	isNot := func(name string, kinds ...value.Kind) bool {
		return d.Has(name) && !slices.Contains(kinds, d.Value(name).Kind())
	}
	switch {
	case isNot("target", value.KindString):
		d.Fail("target", "Target must be a String")
	case isNot("content", value.KindString):
		d.Fail("content", "Content must be a String")
	case isNot("source", value.KindString, value.KindArray):
		d.Fail("source", "Content must be a String or Array")
	case isNot("order", value.KindString, value.KindInt):
		d.Fail("order", "$order is not a string or integer.")
	case strings.ContainsAny(f.order, ":\n/"):
		d.Fail("order", `Order cannot contain '/', ':', or '\n'.`)
	case !d.Has("target") && f.tag == value.Undef:
		d.Invalid("No 'target' or 'tag' set")
	case !d.Has("source") && !d.Has("content"):
		d.Invalid("Set either 'source' or 'content'")
	case d.Has("source") && d.Has("content"):
		d.Invalid("Can't use 'source' and 'content' at the same time")
	}
	return f, d.Err()
}

// AutoRelations has none to give. It is when the module warns of a fragment without a file.
func (f *fragment) AutoRelations() ([]resource.Relation, error) {
	for _, entry := range f.t.files.candidates(f.t.run.Catalog, f.address) {
		file := f.t.fileAddress(entry.Decl)
		if file.unknown || f.belongsTo(file, f.t.run.Catalog) {
			return nil, nil
		}
	}
	byTag := ""
	if f.tag != value.Undef {
		byTag = "or tag '" + f.tag.String() + " "
	}
	f.ctx.Log(diag.Warning, "", fmt.Sprintf("Target Concat_file with path or title '%s' %snot found in the catalog", f.path, byTag))
	return nil, nil
}

func (f *fragment) text(ensureNewline bool) (string, error) {
	text := f.content
	if f.sources != nil {
		var err error
		if text, err = f.fetch(); err != nil && f.secret {
			return "", fmt.Errorf("Could not retrieve source(s) %s", value.Redacted)
		} else if err != nil {
			return "", err
		}
	}
	if ensureNewline && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text, nil
}

func (f *fragment) fetch() (string, error) {
	shown := make([]string, len(f.sources))
	for i, uri := range f.sources {
		if text, found, err := file.ReadSource(f.t.run, uri); found || err != nil {
			return text, err
		}
		shown[i] = source.Shown(uri)
	}
	return "", fmt.Errorf("Could not retrieve source(s) %s", strings.Join(shown, ", "))
}

// sortKey is the order and the name. The module joins and splits them again,
// which moves the boundary when either holds underscores.
func (f *fragment) sortKey(numeric bool) [2]string {
	separator := "__"
	if numeric {
		separator = "___"
	}
	order, name, _ := strings.Cut(f.order+"___"+f.Name(), separator)
	return [2]string{order, name}
}

func sortFragments(fragments []*fragment, numeric bool) (err error) {
	keys := make(map[*fragment][2]string, len(fragments))
	for _, f := range fragments {
		keys[f] = f.sortKey(numeric)
	}
	slices.SortStableFunc(fragments, func(a, b *fragment) int {
		for i, x := range keys[a] {
			y := keys[b][i]
			order := strings.Compare(x, y)
			if numeric && isNumber(x) != isNumber(y) {
				err = fmt.Errorf("cannot sort the fragments %s and %s numerically: of '%s' and '%s', only one is a number",
					a.Name(), b.Name(), x, y)
			} else if numeric && isNumber(x) {
				x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
				order = cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
			}
			if order != 0 {
				return order
			}
		}
		return 0
	})
	return err
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
