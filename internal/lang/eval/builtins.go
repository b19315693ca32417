package eval

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"

	"bunraku/internal/host"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/loader"
	"bunraku/internal/value"
)

var builtins = sync.OnceValue(func() fn.Table {
	return fn.NewTable(templateFunctions(), fileFunctions(), []*fn.Func{
		fn.Def("break", "", jump(fn.Break)),
		fn.Def("next", "Any value?", jump(fn.Next)),
		fn.Def("return", "Any value?", jump(fn.Return)),
		fn.New("call",
			fn.Sig("String function_name, Any arguments*, &?", callByName),
			fn.Sig("Deferred deferred", callDeferred)),
		fn.Def("getvar", "String get_string, Any default_value?, &1?", getvar),
		fn.Def("generate", "Any command+", generate),
		fn.Def("import", "Any names*", func(*fn.Call) (value.Value, error) {
			return nil, errors.New("Use of 'import' has been discontinued in favor of a manifest directory")
		}),
	})
})

func jump(kind fn.JumpKind) fn.Body {
	return func(c *fn.Call) (value.Value, error) { return nil, &fn.Jump{Kind: kind, Value: c.Arg(0), Pos: c.Pos} }
}

func callByName(c *fn.Call) (value.Value, error) {
	return c.Scope.Call(c.Pos, c.String(0), c.Rest(1), c.Block)
}

func callDeferred(c *fn.Call) (value.Value, error) { return scopeOf(c).ev.Resolve(c.Arg(0), c.Pos) }

func getvar(c *fn.Call) (value.Value, error) {
	s := scopeOf(c)
	name, path, _ := strings.Cut(c.String(0), ".")
	if !isVariableName(name) {
		return nil, errors.New("'getvar' The given string does not start with a valid variable name")
	}
	var v value.Value
	if strings.TrimPrefix(name, "::") == "facts" {
		v = s.factsWith(firstSegment(path))
	} else {
		v, _ = s.Variable(name)
	}
	return s.Call(c.Pos, "get", []value.Value{v, value.String(path), c.Arg(1)}, c.Block)
}

func isVariableName(name string) bool {
	segments := strings.Split(strings.TrimPrefix(name, "::"), "::")
	for i, segment := range segments {
		if segment == "" || !isMadeOf(segment, "_") {
			return false
		}
		if first := segment[0]; (first < 'a' || first > 'z') && (first != '_' || i < len(segments)-1) {
			return false
		}
	}
	return true
}

// isMadeOf reports whether text has only ASCII letters, digits and the given marks.
func isMadeOf(text, marks string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(marks, r)
	})
}

func texts(values value.Array) []string {
	var out []string
	for _, v := range value.Flatten(values) {
		out = append(out, v.String())
	}
	return out
}

func fileFunctions() []*fn.Func {
	moduleDir := func(l *loader.Loader, name string) (string, bool) {
		module, ok := l.Environment().Module(name)
		if !ok {
			return "", false
		}
		return module.Dir, true
	}
	return []*fn.Func{
		finder("find_file", "paths", (*loader.Loader).FilePath),
		finder("find_template", "paths", (*loader.Loader).TemplatePath),
		finder("module_directory", "names", moduleDir),
		fn.Def("file", "Any paths+", file),
		fn.Def("binary_file", "String path", binaryFile),
	}
}

type locator func(*loader.Loader, string) (string, bool)

// finder returns a function that gives the path of the first argument that exists.
func finder(name, parameter string, locate locator) *fn.Func {
	body := func(c *fn.Call) (value.Value, error) {
		if path, ok := firstFound(c, locate); ok {
			return value.String(path), nil
		}
		return value.Undef, nil
	}
	return fn.New(name, fn.Sig("String "+parameter+"*", body), fn.Sig("Array[String] "+parameter+"*", body))
}

func firstFound(c *fn.Call, locate locator) (string, bool) {
	for _, name := range texts(c.Args) {
		if path, ok := locate(scopeOf(c).ev.Loader, name); ok {
			return path, true
		}
	}
	return "", false
}

func file(c *fn.Call) (value.Value, error) {
	path, ok := firstFound(c, (*loader.Loader).FilePath)
	if !ok {
		return nil, fmt.Errorf("Could not find any files from %s", strings.Join(texts(c.Args), ", "))
	}
	content, err := loader.ReadText(path)
	return value.String(content), err
}

func binaryFile(c *fn.Call) (value.Value, error) {
	path, ok := firstFound(c, (*loader.Loader).FilePath)
	if !ok {
		return nil, fmt.Errorf("binary_file(): The given file '%s' does not exist", c.String(0))
	}
	content, err := host.ReadText(path, math.MaxInt-1)
	return value.Binary(content), err
}
