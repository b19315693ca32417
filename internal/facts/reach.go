package facts

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// reach bounds the names that some Ruby files can give to facts, so that reading
// any other name need not load them. It only ever rules names out: code that it
// does not fully recognise may define any fact, and Ruby then says which.
type reach struct {
	unbounded bool
	names     map[string]bool
	// prefixes holds the fixed beginnings of interpolated names.
	prefixes []string

	libs    []string
	scanned map[string]bool
}

// definingWords are the methods through which code can come to define a fact.
var definingWords = []string{
	"add", "define_fact", "define_resolution", "search", "search_external", "collection", "require", "require_relative",
	"load", "autoload", "send", "__send__", "public_send", "method", "public_method", "singleton_method", "instance_method",
	"eval", "instance_eval", "class_eval", "module_eval", "alias", "alias_method",
}

// factlessLibraries begin the names of well-known libraries, which define no facts.
var factlessLibraries = strings.Fields(`facter puppet augeas base64 csv date digest English erb etc fileutils find ipaddr json net
	open3 open-uri openssl ostruct pathname rbconfig resolv rexml securerandom set shellwords socket stringio tempfile time
	timeout tmpdir uri win32 yaml zlib`)

type reachPatterns struct{ fixedName, namePrefix, fixedFile *regexp.Regexp }

var patterns = sync.OnceValue(func() reachPatterns {
	const gap = `(?:\(\s*| +)`
	return reachPatterns{
		fixedName:  regexp.MustCompile(`\A` + gap + `(?::(\w+)|:?'([\w.-]+)'|:?"([\w.-]+)")\s*(?:[,){]|do\b)`),
		namePrefix: regexp.MustCompile(`\A` + gap + `:?"([\w.-]+)#\{[\w.]+\}[\w.-]*"(?:\.to_sym)?\s*(?:[,){]|do\b)`),
		fixedFile:  regexp.MustCompile(`\A` + gap + `['"]([\w./-]+)['"]\)? *(?:\r?\n|#|if |unless |\z)`),
	}
})

// reachOf reads some files of facts. Dirs are all the folders of facts.
func reachOf(paths, dirs []string) *reach {
	r := &reach{names: map[string]bool{}, scanned: map[string]bool{}}
	for _, dir := range dirs {
		r.libs = append(r.libs, filepath.Dir(dir))
	}
	for _, path := range paths {
		r.unbounded = r.unbounded || !r.scan(path)
	}
	return r
}

func (r *reach) mayDefine(name string) bool {
	return r.unbounded || r.names[name] || slices.ContainsFunc(r.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// scan adds the names of a file and of those that it requires, and reports whether that is all of them.
func (r *reach) scan(path string) bool {
	if r.scanned[path] {
		return true
	}
	r.scanned[path] = true
	text, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	code := withoutCommentLines(string(text))
	for start := 0; start < len(code); start++ {
		end := start
		for end < len(code) && isWordByte(code[end]) {
			end++
		}
		word := code[start:end]
		if slices.Contains(definingWords, word) && !r.recognise(path, code[:start], word, code[end:]) {
			return false
		}
		start = end
	}
	return true
}

func isWordByte(b byte) bool {
	return b == '_' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

// withoutCommentLines keeps a line with an interpolation, since it may be inside a string.
func withoutCommentLines(text string) string {
	var code strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") || strings.Contains(line, "#{") {
			code.WriteString(line)
		}
	}
	return code.String()
}

// recognise notes one use of a defining word, and reports whether its effect is known.
func (r *reach) recognise(path, before, word, after string) bool {
	switch word {
	case "add", "define_fact":
		return strings.HasSuffix(before, "Facter.") && r.recogniseName(after)
	case "require", "require_relative":
		found := patterns().fixedFile.FindStringSubmatch(after)
		if found == nil {
			// An aggregate fact's chunk has an option of this name.
			return strings.HasPrefix(after, ": ") || strings.HasSuffix(before, ":") && strings.HasPrefix(after, " =>")
		}
		file := strings.TrimSuffix(found[1], ".rb")
		if word == "require_relative" {
			return r.scan(filepath.Join(filepath.Dir(path), file+".rb"))
		}
		return r.scanLibrary(file)
	case "load":
		// Kernel's is private, so with any other receiver this is another method.
		return strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "Kernel.") && !strings.HasSuffix(before, "self.")
	}
	return false
}

func (r *reach) recogniseName(arguments string) bool {
	fixed := patterns().fixedName.FindStringSubmatch(arguments)
	if fixed != nil {
		r.names[strings.ToLower(strings.Join(fixed[1:], ""))] = true
		return true
	}
	interpolated := patterns().namePrefix.FindStringSubmatch(arguments)
	if interpolated != nil {
		r.prefixes = append(r.prefixes, strings.ToLower(interpolated[1]))
	}
	return interpolated != nil
}

func (r *reach) scanLibrary(name string) bool {
	for _, lib := range r.libs {
		path := filepath.Join(lib, name+".rb")
		if _, err := os.Stat(path); err == nil {
			return r.scan(path)
		}
	}
	library, _, _ := strings.Cut(name, "/")
	return slices.Contains(factlessLibraries, library)
}
