package loader

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/limit"
)

// TemplatePath returns the file that "module/name" or an absolute path stands
// for in template() and epp(), and whether it exists.
func (l *Loader) TemplatePath(reference string) (string, bool) {
	return l.inModule(reference, "templates")
}

// FilePath is TemplatePath for file(), which looks in a module's files folder.
func (l *Loader) FilePath(reference string) (string, bool) { return l.inModule(reference, "files") }

func (l *Loader) inModule(reference, folder string) (string, bool) {
	path := reference
	if !filepath.IsAbs(reference) {
		name, rest, nested := strings.Cut(reference, "/")
		module, ok := l.env.Module(name)
		if !ok || !nested {
			return "", false
		}
		path = module.Path(folder) + "/" + rest
	}
	path = l.env.Locate(path)
	// A file that may not be looked at counts, so that the next choice is not taken in its place.
	_, err := os.Stat(path)
	return path, !host.IsAbsent(err)
}

// Template returns the EPP template that epp() is given, or nil if there is
// none. As in Puppet, ".epp" is added to a name without it, unless the name is
// the absolute path of a file.
func (l *Loader) Template(reference string) (*syntax.Template, error) {
	if !isModules(reference) {
		return l.findTemplate(reference)
	}
	return l.references.get(reference, func() (*syntax.Template, error) { return l.findTemplate(reference) })
}

func (l *Loader) findTemplate(reference string) (*syntax.Template, error) {
	path, ok := l.TemplatePath(reference)
	if (!ok || !filepath.IsAbs(reference)) && !strings.HasSuffix(reference, ".epp") {
		path, ok = l.TemplatePath(reference + ".epp")
	}
	if !ok {
		return nil, nil
	}
	if isModules(reference) {
		return l.templates.get(path, func() (*syntax.Template, error) {
			source, err := ReadSource(path)
			if err != nil {
				return nil, err
			}
			return syntax.ParseTemplate(source)
		})
	}
	source, err := ReadSource(path)
	if err != nil {
		return nil, err
	}
	return l.parsedByText(source)
}

// isModules reports whether a reference stays in its module. A Loader lasts only
// while its modules are unchanged, but other files may change at any time.
func isModules(reference string) bool {
	_, name, _ := strings.Cut(reference, "/")
	return !filepath.IsAbs(reference) && filepath.IsLocal(name)
}

// ERB returns the text of the template that template() is given, or nil if there is none.
func (l *Loader) ERB(reference string) (*diag.Source, error) {
	read := func() (*diag.Source, error) {
		path, ok := l.TemplatePath(reference)
		if !ok {
			return nil, nil
		}
		text, err := ReadText(path)
		if err != nil {
			return nil, fmt.Errorf("Could not read template '%s': %w", reference, err)
		}
		return &diag.Source{Name: path, Text: text}, nil
	}
	if !isModules(reference) {
		return read()
	}
	return l.erb.get(reference, read)
}

// ReadText drops a byte order mark, as Puppet does for file() and template().
func ReadText(path string) (string, error) {
	content, err := host.ReadText(path, limit.Size.Value())
	if limit.Size.Passed(len(content)) {
		return "", fmt.Errorf("the file %s is too large: %w", path, limit.Size)
	}
	return strings.TrimPrefix(content, "\ufeff"), err
}

// maxInline bounds the inline templates that a Loader keeps, since their text
// may differ for every node that a server compiles.
const maxInline = 1024

// InlineTemplate parses the text given to inline_epp().
func (l *Loader) InlineTemplate(text string) (*syntax.Template, error) {
	return l.parsedByText(&diag.Source{Text: text})
}

func (l *Loader) parsedByText(source *diag.Source) (*syntax.Template, error) {
	l.inline.mutex.Lock()
	if len(l.inline.entries) >= maxInline {
		clear(l.inline.entries)
	}
	l.inline.mutex.Unlock()
	key := source.Text
	if source.Name != "" {
		key = "\x00" + source.Name + "\x00" + key
	}
	return l.inline.get(key, func() (*syntax.Template, error) { return syntax.ParseTemplate(source) })
}

// TemplateNames lists, for suggestions, the templates of the module that a
// reference starts with.
func (l *Loader) TemplateNames(reference string) []string {
	name, _, _ := strings.Cut(reference, "/")
	module, ok := l.env.Module(name)
	if !ok {
		return nil
	}
	dir := module.Path("templates")
	names, _ := filesUnder(dir, "") // suggestions can do without what is unreadable
	for i, path := range names {
		names[i] = name + path[len(dir):]
	}
	return names
}
