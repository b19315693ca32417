package configtemplate

import (
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// compile does as much of the rendering as it can, so that a node needs no
// template and a mistake stops the compile.
func compile(c resource.Compiler, decl *catalog.Resource) error {
	deferred := func(name string) bool {
		v, _ := decl.Get(name)
		return hasDeferred(v)
	}
	// Other attributes may be Deferred, and so cannot be checked yet.
	own := decl.Clone()
	own.Params = slices.DeleteFunc(own.Params, func(p catalog.Param) bool {
		return !isInput(p.Name) && hasDeferred(p.Value)
	})
	r := request{Declaration: Schema().Read(own), findTemplate: c.Template, facts: func() (value.Value, error) {
		facts, _ := c.Variables().Field("facts")
		return facts, nil
	}}
	if checkInputs(r.Declaration); r.Has("rendered") && (r.Has("src") || r.Has("content") || r.Has("config_overrides")) {
		r.Fail("rendered", "it stands in place of src, content and config_overrides")
	}
	if r.Bool("remote_src") || r.Has("rendered") || r.Err() != nil {
		return r.Err()
	}
	if dest := withSourceName(r.Declaration, r.String("dest")); dest != r.String("dest") {
		decl.Set("dest", value.String(dest))
	}
	switch {
	case r.String("ensure") == "absent":
		dropInputs(decl)
	case deferred("config_overrides") || deferred("content"):
		return renderSource(r, decl)
	default:
		text, err := r.text()
		if err != nil {
			return err
		}
		dropInputs(decl)
		decl.Set("rendered", r.wrap(text))
	}
	return r.Err()
}

// renderSource replaces src by its rendered text, and leaves the merge to the node.
func renderSource(r request, decl *catalog.Resource) error {
	if !r.Has("src") {
		return r.Err()
	}
	job, err := r.job()
	if err != nil {
		return r.conceal(err)
	}
	rendered, err := job.Rendered()
	if err != nil {
		return r.conceal(err)
	}
	decl.Delete("src")
	decl.Set("content", r.wrap(rendered.Text))
	return nil
}

func isInput(name string) bool {
	return slices.ContainsFunc(inputs(), func(a resource.Attribute) bool { return a.Name == name })
}

// dropInputs keeps only the inputs that say how to read the finished text.
func dropInputs(decl *catalog.Resource) {
	decl.Params = slices.DeleteFunc(decl.Params, func(p catalog.Param) bool {
		return isInput(p.Name) && p.Name != "config_type" && p.Name != "default_section"
	})
}

func hasDeferred(v value.Value) bool {
	switch v := v.(type) {
	case *value.Sensitive:
		return hasDeferred(v.Unwrap())
	case value.Array:
		return slices.ContainsFunc(v, hasDeferred)
	case *value.Hash:
		return hasDeferred(v.Values())
	}
	return v.Kind() == value.KindDeferred
}
