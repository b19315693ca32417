package configtemplate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/overlay"
	"bunraku/internal/overlay/jinja"
	"bunraku/internal/overlay/py"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// request is a declaration's inputs, with what the place of the rendering offers.
type request struct {
	*resource.Declaration
	// findTemplate returns the path that src stands for.
	findTemplate func(src string) (string, error)
	facts        func() (value.Value, error)
}

// checkInputs records the faults that need no file to be read.
func checkInputs(d *resource.Declaration) {
	if !d.Has("config_type") {
		d.Invalid("config_type is required: ini, json or yaml")
	}
	if d.Has("src") && d.Has("content") {
		d.Invalid("give src or content, not both")
	}
	d.Hash("vars")
}

// destination returns the path to write.
func destination(d *resource.Declaration) string {
	dest := d.String("dest")
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dest, "~/") {
		dest = home + dest[1:]
	}
	return withSourceName(d, dest)
}

func withSourceName(d *resource.Declaration, dest string) string {
	if !strings.HasSuffix(dest, "/") {
		return dest
	}
	if !d.Has("src") {
		d.Fail("dest", "it names a folder, and there is no src to take a name from")
	}
	return dest + filepath.Base(d.String("src"))
}

func options(d *resource.Declaration) overlay.Options {
	return overlay.Options{
		Format:         overlay.Format(d.String("config_type")),
		ListExtend:     d.Bool("list_extend"),
		Multilines:     d.Bool("yml_multilines"),
		IgnoreNone:     d.Bool("ignore_none_type"),
		DefaultSection: d.String("default_section"),
	}
}

func (r request) sensitive() bool {
	return r.Sensitive("rendered") || slices.ContainsFunc(inputs(), func(a resource.Attribute) bool { return r.Sensitive(a.Name) })
}

// wrap marks a result as Sensitive if any input was.
func (r request) wrap(text string) value.Value {
	if r.sensitive() {
		return value.NewSensitive(value.String(text))
	}
	return value.String(text)
}

// Variable gives templates the facts. They come from the node, so none is a template.
func (r request) Variable(name string) (py.Value, bool, error) {
	if name != "facts" {
		return nil, false, nil
	}
	all, err := r.facts()
	if err != nil {
		return nil, true, err
	}
	facts, err := py.FromPuppet(value.NewSensitive(all))
	return facts, true, err
}

// data returns an attribute as declared, since unwrapping it would lose which strings are secret.
func (r request) data(name string) (py.Value, error) {
	v, _ := r.Resource.Get(name)
	data, err := py.FromPuppet(v)
	if err != nil {
		return nil, diag.Errorf(r.Pos(name), "cannot use %s: %w", name, err)
	}
	return data, nil
}

// job returns the work without its overrides.
func (r request) job() (*overlay.Job, error) {
	job := &overlay.Job{Options: options(r.Declaration), Syntax: jinja.DefaultSyntax(), More: r}
	job.Syntax.BlockStart, job.Syntax.BlockEnd = r.String("block_start_string"), r.String("block_end_string")
	job.Syntax.VariableStart, job.Syntax.VariableEnd = r.String("variable_start_string"), r.String("variable_end_string")
	job.Render = r.Has("src") && r.Bool("render_template")
	if err := r.Err(); err != nil {
		return nil, err
	}
	vars, err := r.data("vars")
	if err != nil {
		return nil, err
	}
	job.Vars, _ = vars.(*py.Dict)
	if r.Has("content") {
		job.Source, err = r.content(job.Format)
	} else if r.Has("src") {
		err = r.readTemplate(job)
	}
	return job, err
}

func (r request) content(format overlay.Format) (*diag.Source, error) {
	if kind := r.Value("content").Kind(); kind != value.KindHash && kind != value.KindArray {
		return &diag.Source{Name: "content", Text: r.String("content")}, nil
	}
	data, err := r.data("content")
	if err != nil {
		return nil, err
	}
	text, err := format.Dump(data)
	return &diag.Source{Name: "content", Text: text}, err
}

func (r request) readTemplate(job *overlay.Job) error {
	src := r.String("src")
	path, err := r.findTemplate(src)
	if err != nil {
		return err
	}
	if _, inModule, _ := strings.Cut(src, "/"); !filepath.IsAbs(src) {
		job.SearchPath = []string{strings.TrimSuffix(path, inModule)}
	}
	job.Source, err = overlay.ReadSource(path)
	return err
}

// text returns the finished text.
func (r request) text() (text string, err error) {
	defer func() { err = r.conceal(err) }()
	job, err := r.job()
	if err != nil {
		return "", err
	}
	overrides, err := r.data("config_overrides")
	if err != nil {
		return "", err
	}
	for _, p := range r.Resource.Params {
		job.Whole = secrets(job.Whole, p.Value, false)
	}
	job.Overrides = []overlay.Override{{Name: "config_overrides", Data: overrides}}
	return job.Run()
}

// conceal keeps secrets out of an error: the rendered line that it would show,
// and any secret that its message quotes.
func (r request) conceal(err error) error {
	if err == nil || !r.sensitive() {
		return err
	}
	concealed := &diag.Error{Message: err.Error()}
	if located, ok := errors.AsType[*diag.Error](err); ok {
		concealed.Message, concealed.Pos = located.Message, located.Pos
		concealed.Pos.Source = &diag.Source{Name: located.Pos.File()}
	}
	var hidden value.Secrets
	for _, p := range r.Resource.Params {
		for _, secret := range secrets(nil, p.Value, false) {
			hidden.Add(secret, py.Repr(py.Str(secret)))
		}
	}
	concealed.Message = hidden.Scrub(concealed.Message)
	return concealed
}

// secrets appends the text of each scalar that is inside a Sensitive.
func secrets(found []string, v value.Value, inside bool) []string {
	switch v := v.(type) {
	case *value.Sensitive:
		return secrets(found, v.Unwrap(), true)
	case *value.Hash:
		return secrets(found, append(v.Keys(), v.Values()...), inside)
	case value.Array:
		for _, item := range v {
			found = secrets(found, item, inside)
		}
	default:
		if text := v.String(); inside && text != "" {
			found = append(found, text)
		}
	}
	return found
}

func absolute(src string) (string, error) {
	if !filepath.IsAbs(src) {
		return "", fmt.Errorf("with remote_src, src must be an absolute path, not %q", src)
	}
	return src, nil
}
