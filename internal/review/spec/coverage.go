package spec

import (
	"strings"
	"sync"

	"bunraku/internal/catalog"
	"bunraku/internal/value"
)

// coverage gathers from all workers the resources that the specs should mention.
type coverage struct {
	mutex sync.Mutex
	// declared has the resources of the modules under test, and subjects those that specs declare themselves.
	declared, subjects, touched map[value.Ref]bool
}

func (c *coverage) lock() (unlock func()) {
	c.mutex.Lock()
	if c.declared == nil {
		c.declared, c.subjects, c.touched = map[value.Ref]bool{}, map[value.Ref]bool{}, map[value.Ref]bool{}
	}
	return c.mutex.Unlock
}

// add counts what the subject's module declares in a catalog, or for a host everything.
func (c *coverage) add(from *compiled, asked request) {
	module, _, _ := strings.Cut(asked.subject, "::")
	manifests := ""
	if found, ok := from.repo.Site.Environment.Module(module); ok {
		manifests = found.Path("manifests")
	}
	subjectType := value.TypeName(asked.subject)
	defer c.lock()()
	if asked.kind == "class" {
		c.subjects[value.NewRef("class", asked.subject)] = true
	}
	for _, r := range from.catalog.Resources {
		if asked.kind == "define" && r.Type == subjectType && r.Pos.File() == "" {
			c.subjects[r.Ref()] = true
		}
		if asked.kind == "host" || belongsTo(r, module, manifests) {
			c.declared[r.Ref()] = true
		}
	}
}

// belongsTo takes a resource that has no file, as one of a pre_condition has not, for the module's own.
func belongsTo(r *catalog.Resource, module, manifests string) bool {
	owner, _, _ := strings.Cut(r.Title, "::")
	if r.Type == "Class" && !strings.EqualFold(owner, module) {
		return false
	}
	return r.Pos.File() == "" || manifests != "" && strings.HasPrefix(r.Pos.File(), manifests+"/")
}

func (c *coverage) touch(ref value.Ref) {
	defer c.lock()()
	c.touched[ref] = true
}

// results says of each resource, by its label, whether a matcher touched it.
func (c *coverage) results() *value.Hash {
	defer c.lock()()
	results := value.NewHash(len(c.declared))
	for ref := range c.declared {
		if !c.subjects[ref] {
			results.SetField(ref.Label(), value.Bool(c.touched[ref]))
		}
	}
	return results
}
