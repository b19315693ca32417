package stdlib

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/ruby/interp"
)

var pathnameClass = interp.BuiltinClass("Pathname", interp.ObjectClass)

// pathname is a Pathname.
type pathname struct {
	interp.Header
	path string
}

// Class implements interp.Object.
func (*pathname) Class() *interp.Class { return pathnameClass }

// Copy implements interp.Copier.
func (p *pathname) Copy() object { return &pathname{path: p.path} }

// HashKey implements interp.Keyed.
func (p *pathname) HashKey() string { return p.path }

func pathnameLibrary() interp.Library {
	newPathname := func(c *call) (object, error) { return &pathname{path: pathArg(c, 0)}, nil }
	return interp.Library{Features: []string{"pathname"}, Definitions: definitions{
		{Class: interp.KernelModule, Functions: methods{"Pathname": newPathname}},
		{Class: pathnameClass, Methods: pathnameMethods(), ClassMethods: aliased(methods{
			"new":       newPathname,
			"glob":      func(c *call) (object, error) { return listOrYield(c, pathnames(globArgs(c))) },
			"pwd getwd": func(c *call) (object, error) { return &pathname{path: WorkingDir(c.VM)}, nil },
		})},
	}}
}

func pathnameMethods() methods {
	return aliased(methods{
		"to_s to_path": textGetter(func(p *pathname) string { return p.path }),
		"inspect":      textGetter(func(p *pathname) string { return "#<Pathname:" + p.path + ">" }),
		"absolute?":    predicate(func(p *pathname) bool { return filepath.IsAbs(p.path) }),
		"relative?":    predicate(func(p *pathname) bool { return !filepath.IsAbs(p.path) }),
		"root?":        predicate(func(p *pathname) bool { return p.path != "" && consistsOf(p.path, "/") }),
		"cleanpath":    getter(func(p *pathname) object { return &pathname{path: filepath.Clean(p.path)} }),
		"parent":       getter(func(p *pathname) object { return &pathname{path: appendPath(p.path, "..")} }),
		"+ /": method(func(c *call, p *pathname) (object, error) {
			return &pathname{path: appendPath(p.path, pathArg(c, 0))}, nil
		}),
		"join":      method(joinPathnames),
		"children":  method(childPathnames),
		"each_line": method(func(c *call, p *pathname) (object, error) { return p.askFile(c, "foreach") }),
		"each_filename": method(func(c *call, p *pathname) (object, error) {
			return yieldEach(c, interp.Strings(strings.FieldsFunc(p.path, func(r rune) bool { return r == '/' })).Items(), interp.Nil)
		}),
		"relative_path_from": method(func(c *call, p *pathname) (object, error) {
			relative, err := filepath.Rel(pathArg(c, 0), p.path)
			if err != nil || strings.HasPrefix(filepath.Clean(pathArg(c, 0)), "..") {
				c.Unknown()
			}
			return &pathname{path: filepath.Clean(relative)}, nil
		}),
		"== === eql?": method(func(c *call, p *pathname) (object, error) {
			other, isPathname := c.Arg(0).(*pathname)
			return interp.Bool(isPathname && other.path == p.path), nil
		}),
		"<=>": method(func(c *call, p *pathname) (object, error) {
			slashFirst := strings.NewReplacer("/", "\x00")
			return interp.Int(cmp.Compare(slashFirst.Replace(p.path), slashFirst.Replace(interp.ArgAs[*pathname](c, 0).path))), nil
		}),
		"basename dirname expand_path realpath readlink": method(func(c *call, p *pathname) (object, error) {
			path, err := p.askFile(c, c.Name)
			if err != nil {
				return nil, err
			}
			return &pathname{path: pathOf(path)}, nil
		}),
		"extname read binread readlines open stat lstat mtime size size? exist? file? directory? symlink? socket? pipe? " +
			"blockdev? chardev? zero? readable? writable? executable?": method(func(c *call, p *pathname) (object, error) {
			return p.askFile(c, c.Name)
		}),
	})
}

// askFile calls a function of File with the path, and the call's other arguments.
func (p *pathname) askFile(c *call, name string) (object, error) {
	return c.SendBlock(fileClass, name, c.Block(), append([]object{p}, c.Rest(0)...)...)
}

func pathnames(paths []string) *interp.Array {
	items := make([]object, len(paths))
	for i, path := range paths {
		items[i] = &pathname{path: path}
	}
	return interp.NewArray(items)
}

// appendPath is +. Ruby cleans only where the two paths meet, so unclean ones are declined.
func appendPath(left, right string) string {
	isClean := func(path string) bool { return path == filepath.Clean(path) }
	switch {
	case filepath.IsAbs(right):
		return right
	case isClean(right) && (isClean(left) || left != "//" && isClean(strings.TrimSuffix(left, "/"))):
		return filepath.Join(left, right)
	case right != "" && right[0] != '.' && isClean(left) && left != ".":
		return joinPaths(left, right)
	}
	interp.Decline("joining paths that are not clean")
	return ""
}

func joinPathnames(c *call, p *pathname) (object, error) {
	joined := pathArg(c, max(c.Len()-1, 0))
	for _, part := range slices.Backward(append([]object{p}, c.Rest(0)[:c.Len()-1]...)) {
		joined = appendPath(pathOf(part), joined)
	}
	return &pathname{path: joined}, nil
}

func childPathnames(c *call, p *pathname) (object, error) {
	names, err := dirNames(c, p.path, false)
	if interp.Truthy(c.ArgOr(0, interp.Bool(true))) && p.path != "." {
		for i, name := range names {
			names[i] = joinPaths(p.path, name)
		}
	}
	return pathnames(names), err
}
