package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"bunraku/internal/apply"
	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/review"
	"bunraku/internal/review/diff"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// Comparison is of our catalog for this node with Puppet's.
type Comparison struct {
	Path      string    `json:"path"`
	Cached    time.Time `json:"cached"`
	Resources int       `json:"resources"`
	// Compared is false if we have no catalog. Caveats say why, or what else may explain a difference.
	Compared    bool         `json:"compared"`
	Caveats     []string     `json:"caveats,omitempty"`
	Differences []Difference `json:"differences"`
}

// Difference is one resource that differs. It has no values: Puppet's catalog
// holds secrets in the clear, and nothing says which they are.
type Difference struct {
	// Kind is "added" for a resource that only ours has, and "removed" for one that only Puppet's has.
	Kind     diff.Kind `json:"kind"`
	Resource string    `json:"resource"`
	review.Place
	Parameters []string `json:"parameters,omitempty"`
}

// thisNode returns this machine as Puppet would compile it: for a server, with what its certificate says.
func (e *exam) thisNode(ctx context.Context, repo *review.Repo) (review.Subject, error) {
	machine, err := apply.OpenMachine(ctx, repo.Site, nil, quiet)
	if err != nil {
		return review.Subject{}, fmt.Errorf("cannot gather this machine's facts: %w", err)
	}
	defer machine.Close()
	node := compile.Node{Name: e.node.name, Facts: facts.FromHash(machine.Facts.All()), Trusted: compile.LocalTrust(e.Settings.String(setting.Certname))}
	e.addFault(machine.Facts.Err())
	e.addUses(machine.Session.Plugins())
	if certificate := e.node.certificate; certificate != nil {
		names, err := compile.ReadExtensionNames(e.scratch.String(setting.TrustedOIDMappingFile))
		if err != nil {
			return review.Subject{}, err
		}
		node.Trusted, node.ServerFacts = compile.RemoteTrust(certificate, names), compile.ServerFacts(e.scratch)
		if !exists(e.puppetsPath(setting.CADir)) {
			node.ServerFacts.SetField("servername", value.String(e.Settings.String(setting.Server)))
		}
	}
	around := e.Around
	around.Environment = e.node.environment
	return around.Real(node), nil
}

// compare sets our catalog beside the cached one, both as they would reach an agent.
func (e *exam) compare(ours *review.Compiled) error {
	wire, err := ours.Catalog.Encode()
	if err != nil {
		return err
	}
	received, err := catalog.Decode(&diag.Source{Text: e.withRealVardir(string(wire))})
	if err != nil {
		return fmt.Errorf("cannot read our own catalog: %s", err.Error())
	}
	c := e.newComparison()
	c.Compared = true
	for _, change := range diff.Catalogs(&review.Compiled{Catalog: e.node.cached}, &review.Compiled{Catalog: received, Record: ours.Record}, nil) {
		difference := Difference{Kind: change.Kind, Resource: change.Resource, Place: change.Place}
		difference.File = e.shorten(difference.File)
		if change.Kind == diff.Changed {
			difference.Parameters = differingNames(change)
		}
		if change.Kind != diff.Changed || len(difference.Parameters) > 0 {
			c.Differences = append(c.Differences, difference)
		}
	}
	if len(c.Differences) == 0 {
		return nil
	}
	c.Caveats = []string{"The code, the data or a fact may have changed since Puppet compiled."}
	if ours.Record.Sealed {
		c.Caveats = append(c.Caveats, "eyaml's private key is not here, so whatever holds an encrypted value differs.")
	}
	if ours.Uncollected && slices.ContainsFunc(c.Differences, func(d Difference) bool { return d.Kind == diff.Removed }) {
		c.Caveats = append(c.Caveats, "Ours lacks what it would collect from other nodes. Give --server or --snapshot.")
	}
	return nil
}

// differingNames leaves out a parameter that has the same bytes on both sides.
// Puppet caches some text as Binary, such as a host name that Ruby gave no encoding.
func differingNames(change *diff.Change) (names []string) {
	for _, p := range change.Parameters {
		if !p.SameBytes {
			names = append(names, p.Name)
		}
	}
	return names
}

func (e *exam) newComparison() *Comparison {
	c := &Comparison{Path: e.node.cachedPath, Resources: len(e.node.cached.Resources), Differences: []Difference{}}
	if info, err := os.Stat(c.Path); err == nil {
		c.Cached = info.ModTime()
	}
	e.report.Comparison = c
	return c
}

// concludeComparison says why there was none.
func (e *exam) concludeComparison() {
	switch {
	case e.report.Comparison != nil:
	case e.node.cached == nil && e.Dir == "":
		e.add(&e.report.Doubts, review.Place{}, "There is neither a cached catalog nor code here, so only the settings and facts were examined",
			"Run this as root after Puppet has had a good run, or in a checkout of the control repository.")
	case e.node.cached == nil:
		e.add(&e.report.Notes, review.Place{}, "Puppet has no cached catalog to compare ours with",
			"'puppet apply' keeps one when it is given --catalog_cache_terminus json.")
	case e.Dir == "":
		e.newComparison().Caveats = []string{"The code is not on this machine. To compare, run this in a checkout of the control repository."}
	default:
		e.newComparison().Caveats = []string{"Ours did not compile."}
	}
}
