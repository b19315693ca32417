// Package rules reads the access rules that a site wrote for Puppet Server, so that moving opens nothing that was closed.
//
//	rules.go   auth.conf
//	mounts.go  allow and deny in fileserver.conf
package rules

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/lang/loader"
	"bunraku/internal/value"
	"bunraku/internal/value/hocon"
)

const authFile = "puppetserver/conf.d/auth.conf"

// Auth is the rules of an auth.conf, in the order in which they are tried.
type Auth []*rule

type rule struct {
	name  string
	order value.Int
	path  *regexp.Regexp
	// methods are in capitals. With none, any matches.
	methods         []string
	params          *value.Hash
	unauthenticated bool
	allow, deny     value.Array
}

// ReadAuth reads the auth.conf of a Puppet Server that shares a confdir, if there is one.
func ReadAuth(confdir string) (Auth, error) {
	// The first is where Puppet's own packages have it, and the second Debian's.
	files := []string{filepath.Join(filepath.Dir(confdir), authFile), filepath.Join(confdir, authFile)}
	// Only root and Puppet Server may look there, so our unit leaves a copy, which is empty if there is no such file.
	if dir := os.Getenv("RUNTIME_DIRECTORY"); dir != "" {
		files = slices.Insert(files, 0, filepath.Join(dir, "auth.conf"))
	}
	for _, file := range files {
		source, err := loader.ReadSource(file)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, &diag.Error{
				Message: fmt.Sprintf("cannot read Puppet Server's access rules in %s: %v", file, host.Cause(err)),
				Hint:    "They may close something to nodes. Let this user read the file, or give the server a --confdir of its own.",
			}
		case source.Text == "":
			return nil, nil
		}
		parsed, err := hocon.Parse(source, func(string, int) {})
		if err != nil {
			return nil, err
		}
		auth, err := readRules(field(field(parsed, "authorization"), "rules"))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		return auth, nil
	}
	return nil, nil
}

func readRules(list value.Value) (Auth, error) {
	items, isArray := list.(value.Array)
	if !isArray {
		return nil, errors.New("authorization.rules must be a list")
	}
	var auth Auth
	for _, item := range items {
		match := field(item, "match-request")
		r := &rule{name: field(item, "name").String(), allow: listOf(field(item, "allow")), deny: listOf(field(item, "deny"))}
		r.order, _ = field(item, "sort-order").(value.Int)
		r.params, _ = field(match, "query-params").(*value.Hash)
		r.unauthenticated = field(item, "allow-unauthenticated").String() == "true"
		for _, method := range listOf(field(match, "method")) {
			r.methods = append(r.methods, strings.ToUpper(method.String()))
		}
		pattern := field(match, "path").String()
		if pattern == "/" && len(r.allow) == 0 {
			continue // The closing rule refuses what Puppet Server lacks. Our own table does that for us.
		}
		if field(match, "type").String() != "regex" {
			pattern = "^" + regexp.QuoteMeta(pattern)
		}
		var err error
		if r.path, err = regexp.Compile(pattern); err != nil {
			return nil, fmt.Errorf("the rule '%s': %w", r.name, err)
		}
		for _, entry := range slices.Concat(r.allow, r.deny) {
			if _, err := matchesName(certname(entry), ""); err != nil {
				return nil, fmt.Errorf("the rule '%s': %w", r.name, err)
			}
		}
		auth = append(auth, r)
	}
	slices.SortStableFunc(auth, func(a, b *rule) int { return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.name, b.name)) })
	return auth, nil
}

func field(v value.Value, name string) value.Value {
	hash, _ := v.(*value.Hash)
	found, _ := hash.Field(name)
	return found
}

func listOf(v value.Value) value.Array {
	if v == value.Undef {
		return nil
	}
	return value.Flatten(v)
}

// Request is what the rules judge.
type Request struct {
	Method, Path string
	Params       url.Values
	// Node is "" without a certificate. Extension returns one of the certificate's, by its short name or its OID.
	Node      string
	Extension func(name string) (text string, found bool)
}

// Judge returns the name of the first rule that matches a request, or "", and whether that rule allows it.
func (auth Auth) Judge(r Request) (rule string, allowed bool) {
	// The file server reads "a//b" and "a/./b" as "a/b", and so must a rule.
	clean := path.Clean(r.Path)
	for _, rule := range auth {
		groups := rule.path.FindStringSubmatch(clean)
		if groups == nil && strings.Contains(clean, "/file_") { // A rule for "mount/" holds for the mount's own folder too.
			groups = rule.path.FindStringSubmatch(clean + "/")
		}
		if groups == nil || rule.methods != nil && !slices.Contains(rule.methods, r.Method) || !rule.matchesParams(r.Params) {
			continue
		}
		names := func(entry value.Value) bool { return r.isNamedBy(entry, groups) }
		return cmp.Or(rule.name, rule.path.String()), rule.unauthenticated || r.Node != "" && !slices.ContainsFunc(rule.deny, names) && slices.ContainsFunc(rule.allow, names)
	}
	return "", false
}

func (r *rule) matchesParams(given url.Values) bool {
	for name, wanted := range r.params.All() {
		if !slices.ContainsFunc(listOf(wanted), func(v value.Value) bool { return slices.Contains(given[name.String()], v.String()) }) {
			return false
		}
	}
	return true
}

// certname returns the name or pattern of an entry of allow or deny, or "" if it has none.
func certname(entry value.Value) string {
	if entry.Kind() == value.KindHash {
		entry = field(entry, "certname")
	}
	return entry.String()
}

func (r Request) isNamedBy(entry value.Value, groups []string) bool {
	extensions, _ := field(entry, "extensions").(*value.Hash)
	for name, wanted := range extensions.All() {
		text, found := r.Extension(name.String())
		if !found || !slices.ContainsFunc(listOf(wanted), func(v value.Value) bool { return v.String() == text }) {
			return false
		}
	}
	pattern := certname(entry)
	if extensions.Len() > 0 && pattern == "" {
		return true
	}
	if strings.Contains(pattern, "$") && !strings.HasPrefix(pattern, "/") {
		// What comes from the path is a name, and never a pattern.
		for i := len(groups) - 1; i > 0; i-- {
			pattern = strings.ReplaceAll(pattern, "$"+strconv.Itoa(i), groups[i])
		}
		return strings.EqualFold(pattern, r.Node)
	}
	matches, _ := matchesName(pattern, r.Node) // Reading the rules has tried the pattern.
	return matches
}

// matchesName takes a name, "*", "*.DOMAIN" or "/PATTERN/".
func matchesName(pattern, node string) (bool, error) {
	switch {
	case len(pattern) > 1 && pattern[0] == '/' && strings.HasSuffix(pattern, "/"):
		return regexp.MatchString(pattern[1:len(pattern)-1], node)
	case pattern == "*" || strings.HasPrefix(pattern, "*."):
		return strings.HasSuffix(strings.ToLower(node), strings.ToLower(pattern[1:])), nil
	}
	return strings.EqualFold(pattern, node), nil
}
