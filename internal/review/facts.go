package review

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/review/onceover"
	"bunraku/internal/value"
)

// The folders of a repository that hold facts unless the command line names others. The second is Onceover's.
const (
	nodesFolder    = "spec/nodes"
	factSetsFolder = "spec/factsets"
)

// factFile is the facts of one node, or of one kind of machine.
type factFile struct {
	// name is the file's, without its extension.
	name  string
	facts *value.Hash
	// trusted is what PuppetDB keeps among the facts, or nil.
	trusted *value.Hash
}

// Facts is what a review knows of the machines.
type Facts struct {
	nodes, sets []factFile
	around      Surroundings
	// members are the nodes of its fleet that are compiled.
	members []string
	// hasMatrix says that Onceover's configuration chooses the fact sets, and what is compiled with them.
	hasMatrix bool
}

// ReadFacts reads files and folders of real nodes' facts, and of fact sets. With neither,
// and no fleet, it reads the repository's own, and failing those gathers this machine's.
func (r *Repo) ReadFacts(ctx context.Context, nodes, sets []string, around Surroundings, log diag.Logger) (*Facts, error) {
	members, err := around.members(log)
	if err != nil {
		return nil, err
	}
	known := Facts{around: around, members: members}
	if len(nodes)+len(sets)+len(members) == 0 {
		if r.Has(nodesFolder) {
			nodes = []string{filepath.Join(r.Dir, nodesFolder)}
		}
		known.hasMatrix = r.Module == "" && r.Has(onceover.File)
		if r.Has(factSetsFolder) && !known.hasMatrix {
			sets = []string{filepath.Join(r.Dir, factSetsFolder)}
		}
	}
	if len(nodes)+len(sets)+len(members) == 0 && !known.hasMatrix {
		log.Log(diag.Entry{Level: diag.Notice, Message: "Using this machine's facts. Give others with --nodes or --facts."})
		node, err := r.Site.LocalNode(ctx, facts.Options{}, log)
		if err != nil {
			return nil, err
		}
		defer node.Close()
		all := node.Facts.All()
		return &Facts{around: around, sets: []factFile{{name: "this machine", facts: all}}}, node.Facts.Err()
	}
	if known.nodes, err = readFactFiles(nodes); err == nil {
		known.sets, err = readFactFiles(sets)
	}
	return &known, err
}

func readFactFiles(paths []string) ([]factFile, error) {
	var files []factFile
	origins := map[string]string{}
	for _, given := range paths {
		listed, err := factPaths(given)
		if err != nil {
			return nil, err
		}
		for _, path := range listed {
			all, err := compile.ReadFacts(path)
			if err != nil {
				return nil, err
			}
			file := factFile{name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), facts: all}
			if earlier := origins[file.name]; earlier != "" {
				return nil, fmt.Errorf("%s and %s both give the facts of %s", earlier, path, file.name)
			}
			trusted, _ := all.Field("trusted")
			file.trusted, _ = trusted.(*value.Hash)
			all.Delete(value.String("trusted"))
			files, origins[file.name] = append(files, file), path
		}
	}
	return files, nil
}

func factPaths(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the facts: %w", err)
	}
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)) {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	if paths == nil {
		return nil, fmt.Errorf("cannot read the facts: %s has no .json or .yaml file", path)
	}
	return paths, nil
}

// ownName returns the name that the facts give their machine, or "".
func (f factFile) ownName() string {
	certname, _ := f.trusted.Field("certname")
	set := facts.FromHash(f.facts)
	return cmp.Or(certname.String(), set.Query("clientcert").String(), set.Query("networking.fqdn").String(), set.Query("fqdn").String())
}

// nodeName is the file's name, unless that is short for the name in its facts.
func (f factFile) nodeName() string {
	if own := f.ownName(); strings.HasPrefix(own, f.name+".") {
		return own
	}
	return f.name
}

// renamed returns the facts as a machine of another name would have them.
func (f factFile) renamed(name string) factFile {
	hostname, domain, _ := strings.Cut(name, ".")
	f.facts = f.facts.Clone().SetField("clientcert", value.String(name))
	for _, part := range [][2]string{{"fqdn", name}, {"hostname", hostname}, {"domain", domain}} {
		f.facts = withField(f.facts, []string{"networking", part[0]}, value.String(part[1]))
		if _, legacy := f.facts.Field(part[0]); legacy {
			f.facts.SetField(part[0], value.String(part[1]))
		}
	}
	return f
}

// with returns the facts with one set, by a dotted name that may begin with "trusted".
func (f factFile) with(dotted string, v value.Value) factFile {
	if path := strings.Split(dotted, "."); path[0] == "trusted" && len(path) > 1 {
		f.trusted = withField(f.trusted, path[1:], v)
	} else {
		f.facts = withField(f.facts, path, v)
	}
	return f
}

func withField(hash *value.Hash, path []string, v value.Value) *value.Hash {
	if len(path) > 1 {
		field, _ := hash.Field(path[0])
		inner, _ := field.(*value.Hash)
		v = withField(inner, path[1:], v)
	}
	return hash.Clone().SetField(path[0], v)
}

// node returns the machine under a certname, with the facts that an agent adds.
func (f factFile) node(certname string) compile.Node {
	all := f.facts
	if _, ok := all.Field("clientcert"); !ok {
		all = all.Clone().SetField("clientcert", value.String(certname))
	}
	trusted := compile.LocalTrust(certname)
	for _, name := range []string{"authenticated", "extensions", "external"} {
		if v, ok := f.trusted.Field(name); ok {
			trusted.SetField(name, v)
		}
	}
	return compile.Node{Name: certname, Facts: facts.FromHash(all), Trusted: trusted}
}
