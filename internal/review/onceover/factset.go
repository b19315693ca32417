package onceover

import (
	"cmp"
	"fmt"
	"path/filepath"

	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// FactSet is one kind of machine.
type FactSet struct {
	Facts *value.Hash
	// Trusted has the keys extensions and external, and certname if the file gives one.
	Trusted *value.Hash
}

// FactSet reads the facts of one of the nodes, in the repository at dir.
func (c *Config) FactSet(dir, node string) (*FactSet, error) {
	for _, pattern := range c.FactFiles {
		folder := dir
		if filepath.IsAbs(pattern) {
			folder = ""
		}
		paths, err := filepath.Glob(filepath.Join(folder, pattern))
		if err != nil {
			return nil, fmt.Errorf("the pattern %s in %s: %w", pattern, File, err)
		}
		for _, path := range paths {
			if filepath.Base(path) == node+".json" {
				return readFactSet(path)
			}
		}
	}
	return nil, &diag.Error{
		Pos:     diag.At(filepath.Join(dir, File), 0),
		Message: fmt.Sprintf("There is no fact set %s.json in %s", node, filepath.Dir(c.FactFiles[0])),
		Hint:    "Save 'bunraku facts' there from such a machine. If it is one that comes with Onceover, copy it from that gem's folder factsets.",
	}
}

func readFactSet(path string) (*FactSet, error) {
	source, err := loader.ReadSource(path)
	if err != nil {
		return nil, err
	}
	document, err := json.Parse(source)
	if err != nil {
		return nil, err
	}
	top, isHash := document.(*value.Hash)
	if !isHash {
		return nil, fmt.Errorf("cannot read the facts: %s does not hold a hash", path)
	}
	facts := cmp.Or(hashAt(top, "values"), top)
	recorded := hashAt(facts, "trusted")
	// Beside the values, the key trusted holds the extensions themselves.
	extensions := hashAt(recorded, "extensions")
	if beside := hashAt(top, "trusted"); beside != nil && hashAt(beside, "extensions") == nil {
		extensions = beside
	}
	trusted := value.NewHash(4).
		SetField("authenticated", value.String("remote")).
		SetField("extensions", extensions.Clone()).
		SetField("external", cmp.Or(hashAt(top, "trusted_external"), hashAt(recorded, "external")).Clone())
	if certname := field(hashAt(top, "trusted"), "certname"); certname != value.Undef {
		trusted.SetField("certname", certname)
	}
	for _, name := range []string{"trusted", "trusted_external", "environment"} {
		facts.Delete(value.String(name))
	}
	return &FactSet{facts, trusted}, nil
}
