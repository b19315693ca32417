package check

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/hiera"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// checkData checks each hiera.yaml and the files that it reaches, and returns their entries.
func (c *checker) checkData(ctx context.Context) ([]hiera.Entry, error) {
	site := c.repo.Site
	configs := []string{filepath.Join(c.repo.Root, "hiera.yaml")}
	for _, module := range site.Environment.Modules() {
		configs = append(configs, module.Path("hiera.yaml"))
	}
	configs = slices.DeleteFunc(configs, func(path string) bool { return !c.repo.Owns(path) })
	if global := site.Settings.String(setting.HieraConfig); site.Settings.SetByFlag(setting.HieraConfig) || c.repo.Owns(global) {
		configs = append(configs, global)
	}
	files := map[string]hiera.DataFile{}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(configs))) {
		source, err := loader.ReadSource(path)
		if err != nil {
			continue // most modules have none, and a compile reports one that it cannot read
		}
		c.noteInterpolations(source)
		listed, err := site.Hiera.DataFiles(source)
		c.report(Data, Error, inFile(err, path), nil)
		c.result.Files = append(c.result.Files, Item{Name: c.repo.Shorten(path, c.result.base)})
		c.result.Summary.DataFiles++
		for _, file := range listed {
			files[file.Path] = file
		}
	}
	paths := slices.Sorted(maps.Keys(files))
	c.result.Summary.DataFiles += len(paths)
	entries := make([][]hiera.Entry, len(paths))
	err := c.eachFile(ctx, paths, func(i int, source *diag.Source) {
		c.noteInterpolations(source)
		var err error
		entries[i], err = files[source.Name].Entries(source)
		c.report(Data, Error, inFile(err, source.Name), nil)
		for _, entry := range entries[i] {
			c.checkEntry(entry)
		}
	})
	return slices.Concat(entries...), err
}

func (c *checker) checkEntry(entry hiera.Entry) {
	// It fails only the nodes that look it up, and their compiles say so.
	c.report(Data, Warning, diag.Locate(entry.Fault, entry.Pos.LineOnly()), nil)
	if !entry.Earlier.IsZero() {
		c.report(Data, Warning, diag.Errorf(entry.Pos.LineOnly(), "'%s' is also set on line %d, which has no effect", entry.Key, entry.Earlier.Line), nil)
	}
	if text := entry.Value.String(); strings.Contains(text, "%{") {
		c.noteNames(text)
	}
}

// noteNames takes each quoted name with :: in a text for a key that may be
// looked up, since no node may reach the code that does so.
func (c *checker) noteNames(text string) {
	var names []string
	for rest := text; ; {
		i := strings.IndexAny(rest, `'"`)
		if i < 0 {
			break
		}
		rest = rest[i+1:]
		end := strings.IndexFunc(rest, func(r rune) bool { return !isNameChar(r) })
		if end > 0 && strings.Contains(rest[:end], "::") {
			names = append(names, rest[:end])
		}
	}
	c.want(slices.Values(names))
}

func isNameChar(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == ':' || r == '-'
}

func (c *checker) want(keys iter.Seq[string]) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for key := range keys {
		c.wanted[key] = true
	}
}

// checkKeys warns of each key that looks like a class parameter's and that nothing reads.
func (c *checker) checkKeys(entries []hiera.Entry) {
	judged := map[string]*diag.Error{}
	for _, entry := range entries {
		keys := []string{entry.Key}
		if options, ok := entry.Value.(*value.Hash); ok && entry.Key == "lookup_options" {
			keys = nil
			for key := range options.All() {
				keys = append(keys, key.String())
			}
		}
		for _, key := range keys {
			fault, known := judged[key]
			if !known {
				fault = c.unused(key)
				judged[key] = fault
			}
			if fault != nil {
				c.report(UnusedKey, Warning, &diag.Error{Pos: entry.Pos.LineOnly(), Message: fault.Message, Hint: fault.Hint}, nil)
			}
		}
	}
}

// unused returns why nothing can be reading a key, or nil.
func (c *checker) unused(key string) *diag.Error {
	if c.wanted[key] || !strings.Contains(key, ":") || strings.HasPrefix(key, "^") {
		return nil
	}
	// A slip of the colons, or of the case.
	parts := strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return r == ':' })
	if meant := strings.Join(parts, "::"); meant != key && c.isParameter(meant) {
		return &diag.Error{Message: fmt.Sprintf("'%s' matches no class parameter", key), Hint: "Did you mean '" + meant + "'?"}
	}
	className, name, qualified := cutLast(key)
	if !qualified || c.isParameter(key) {
		return nil
	}
	class := c.repo.Class(className)
	if class == nil {
		return c.withoutClass(key, className, name)
	}
	// The class may be in a module that was not read, and look the key up itself.
	if c.noteNames(class.At.Source.Text); c.wanted[key] {
		return nil
	}
	fault := diag.Errorf(diag.Pos{}, "'%s' matches no class parameter: %s has no parameter '%s'", key, className, name)
	if nearest := diag.Nearest(name, parameterNames(class)); nearest != "" {
		fault.Hint = "Did you mean '" + className + "::" + nearest + "'?"
	}
	return c.orWanted(fault, key)
}

func (c *checker) withoutClass(key, className, name string) *diag.Error {
	module, _, _ := strings.Cut(className, "::")
	if slices.Contains(c.repo.Missing(), module) {
		return nil
	}
	if _, exists := c.repo.Site.Environment.Module(module); !exists {
		module = "" // The suggestions then come from every module.
	}
	if _, listed := c.classNames[module]; !listed {
		c.classNames[module] = c.repo.Site.Loader.ClassNames(className)
	}
	fault := diag.Errorf(diag.Pos{}, "'%s' matches no class parameter: there is no class %s", key, className)
	known := slices.Clone(c.classNames[module])
	if slices.Contains(known, className) {
		if c.repo.FailsToLoad(className) {
			return nil // that is reported already
		}
		fault.Message = fmt.Sprintf("'%s' matches no class parameter: %s is a defined type, and Hiera gives those none", key, className)
		return fault
	}
	known = slices.DeleteFunc(known, func(other string) bool {
		return diag.Nearest(className, []string{other}) == "" || !c.isParameter(other+"::"+name)
	})
	if nearest := diag.Nearest(className, known); nearest != "" {
		fault.Hint = "Did you mean '" + nearest + "::" + name + "'?"
	}
	return c.orWanted(fault, key)
}

// orWanted suggests a key that code looks up, if there is no better hint.
func (c *checker) orWanted(fault *diag.Error, key string) *diag.Error {
	if fault.Hint != "" {
		return fault
	}
	className, _, _ := cutLast(key)
	var siblings []string
	for wanted := range c.wanted {
		if name, ok := strings.CutPrefix(wanted, className+"::"); ok {
			siblings = append(siblings, name)
		}
	}
	if nearest := diag.Nearest(key[len(className)+2:], siblings); nearest != "" {
		fault.Hint = "Did you mean '" + className + "::" + nearest + "'?"
	}
	return fault
}

func (c *checker) isParameter(key string) bool {
	className, name, _ := cutLast(key)
	class := c.repo.Class(className)
	return class != nil && className == strings.ToLower(strings.TrimPrefix(className, "::")) && slices.Contains(parameterNames(class), name)
}

func cutLast(key string) (class, name string, found bool) {
	if i := strings.LastIndex(key, "::"); i > 0 {
		return key[:i], key[i+2:], true
	}
	return "", key, false
}

func parameterNames(class *syntax.ClassDef) []string {
	names := make([]string, len(class.Params))
	for i, p := range class.Params {
		names[i] = p.Name
	}
	return names
}
