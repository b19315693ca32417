package stdlib

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/ruby/interp"
)

func pathLibrary() interp.Library {
	ofPath := func(convert func(string) string) interp.Native {
		return func(c *call) (object, error) { return interp.NewString(convert(pathArg(c, 0))), nil }
	}
	return interp.Library{Definitions: definitions{{Class: fileClass, Constants: constants{
		"SEPARATOR":      textConstant("/"),
		"Separator":      textConstant("/"),
		"ALT_SEPARATOR":  constant(interp.Nil),
		"PATH_SEPARATOR": textConstant(":"),
		"NULL":           textConstant(os.DevNull),
	}, ClassMethods: aliased(methods{
		"join":                      func(c *call) (object, error) { return newText(c, joinObjects(c, c.Rest(0))), nil },
		"basename":                  basename,
		"dirname":                   ofPath(dirname),
		"extname":                   ofPath(func(path string) string { return extension(lastName(path)) }),
		"path":                      ofPath(func(path string) string { return path }),
		"expand_path absolute_path": expandPath,
		"absolute_path?":            func(c *call) (object, error) { return interp.Bool(filepath.IsAbs(pathArg(c, 0))), nil },
		"split": func(c *call) (object, error) {
			return interp.Strings([]string{dirname(pathArg(c, 0)), lastName(pathArg(c, 0))}), nil
		},
	})}}}
}

// pathArg returns argument i, which must be a String or a Pathname.
func pathArg(c *call, i int) string { return pathOf(c.Arg(i)) }

func pathOf(v object) string {
	switch v := v.(type) {
	case *pathname:
		return v.path
	case *interp.String:
		if !strings.Contains(v.Text(), "\x00") {
			return checkedText(v)
		}
	}
	interp.Decline("a path that is not plain text")
	return ""
}

func joinObjects(c *call, parts []object) string {
	c.Enter()
	defer c.Leave()
	joined := ""
	for i, item := range parts {
		var part string
		nested, isArray := item.(*interp.Array)
		if isArray {
			part = joinObjects(c, nested.Items())
		} else {
			part = pathOf(item)
		}
		if i > 0 {
			part = joinPaths(joined, part)
		}
		c.AllowBytes(len(part))
		joined = part
	}
	return joined
}

// joinPaths leaves one side's slashes where the two meet, and changes nothing else.
func joinPaths(left, right string) string {
	switch {
	case strings.HasPrefix(right, "/"):
		return strings.TrimRight(left, "/") + right
	case strings.HasSuffix(left, "/"):
		return left + right
	}
	return left + "/" + right
}

func lastName(path string) string {
	if path == "" {
		return ""
	}
	return filepath.Base(path)
}

// extension passes over the dots that a name starts with.
func extension(name string) string { return filepath.Ext(strings.TrimLeft(name, ".")) }

func basename(c *call) (object, error) {
	name := lastName(pathArg(c, 0))
	if !c.Has(1) {
		return interp.NewString(name), nil
	}
	suffix := pathOf(interp.ArgAs[*interp.String](c, 1))
	if suffix == ".*" {
		suffix = extension(name)
	} else if strings.Contains(suffix, "*") {
		c.Unknown()
	}
	return interp.NewString(cmp.Or(strings.TrimSuffix(name, suffix), name)), nil
}

// dirname, unlike filepath.Dir, leaves "." and ".." as they are.
func dirname(path string) string {
	root := ""
	if filepath.IsAbs(path) {
		root = "/"
	}
	parent, _ := filepath.Split(strings.Trim(path, "/"))
	return cmp.Or(root+strings.TrimRight(parent, "/"), ".")
}

func expandPath(c *call) (object, error) {
	parts := []string{pathArg(c, 0)}
	if !interp.IsNil(c.ArgOr(1, interp.Nil)) {
		parts = append(parts, pathArg(c, 1))
	}
	path := ""
	for _, part := range parts {
		if c.Name == "expand_path" && strings.HasPrefix(part, "~") {
			part = inHome(c, part)
		}
		if strings.HasPrefix(part, "//") {
			c.Unknown()
		}
		path = part + "/" + path
		if filepath.IsAbs(part) {
			return interp.NewString(filepath.Clean(path)), nil
		}
	}
	return interp.NewString(filepath.Join(WorkingDir(c.VM), path)), nil
}

func inHome(c *call, path string) string {
	home, _ := ProcessOf(c.VM).Getenv("HOME")
	if path != "~" && !strings.HasPrefix(path, "~/") || !filepath.IsAbs(home) {
		c.Unknown()
	}
	return home + path[1:]
}

// WorkingDir returns the working directory, which has no symbolic links in it, as with getcwd.
func WorkingDir(vm *interp.VM) string {
	dir, err := filepath.Abs(ProcessOf(vm).Dir)
	interp.Exactly(err)
	dir, err = filepath.EvalSymlinks(dir)
	interp.Exactly(err)
	return dir
}

// locate returns the path to give the system for one that code gave, since the VM has its own working directory.
func locate(c *call, path string) string {
	if path == "" || filepath.IsAbs(path) || ProcessOf(c.VM).Dir == "" {
		return path
	}
	return ProcessOf(c.VM).Dir + "/" + path
}

func locateArg(c *call) string { return locate(c, pathArg(c, 0)) }
