package spec

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/review"
	"bunraku/internal/transaction"
	"bunraku/internal/value"
)

// listedTitles is how many resources a failure names in place of one that is missing.
const listedTitles = 8

// compiled is one example's catalog.
type compiled struct {
	*suite
	number  int
	repo    *review.Repo
	session *compile.Session
	catalog *catalog.Catalog
	byRef   map[value.Ref]*catalog.Resource
	// isLive is set for a function's catalog, to which the function may add.
	isLive bool

	// The rest is worked out when it is first needed.
	inspection *transaction.Inspection
	unjudged   []transaction.Fault
	relations  *relations
}

func (c *compiled) answer(question string, args arguments) (value.Value, error) {
	switch question {
	case "resource":
		return c.describeFound(value.NewRef(args.text(0), args.text(1)), value.Truthy(args[2]))
	case "resources":
		return c.describeAll()
	case "count":
		return value.Int(c.count(args.text(0))), nil
	case "classes":
		return value.Strings(c.session.Scope().Catalog().Classes()), nil
	case "instead":
		return value.String(c.instead(value.NewRef(args.text(0), args.text(1)))), nil
	case "validate":
		return c.validate(), nil
	case "related":
		return c.related(args.text(0), c.findLabel(args.text(1)), c.findLabel(args.text(2))), nil
	}
	return nil, fmt.Errorf("Ruby made the unknown request '%s'", question)
}

func (c *compiled) resources() []*catalog.Resource {
	if c.isLive {
		return c.session.Scope().Catalog().Resources()
	}
	return c.catalog.Resources
}

// find returns the resource with a title, an alias or a namevar, or nil.
func (c *compiled) find(ref value.Ref) *catalog.Resource {
	if r := c.byRef[ref]; r != nil && !c.isLive {
		return r
	}
	declared := c.session.Scope().Catalog().Resource(ref)
	if declared == nil || c.isLive {
		return declared
	}
	return c.byRef[declared.Ref()] // a virtual one is not there
}

func (c *compiled) findLabel(label string) *catalog.Resource {
	ref, ok := catalog.ParseRef(label)
	if !ok {
		return nil
	}
	return c.find(value.NewRef(ref.Type, ref.Title))
}

func (c *compiled) describeFound(ref value.Ref, touch bool) (value.Value, error) {
	r := c.find(ref)
	if r == nil || !c.isLive && c.isOnlyNamevar(ref.Title, r) {
		return value.Undef, nil
	}
	if touch {
		c.coverage.touch(r.Ref())
	}
	return c.describe(r)
}

// isOnlyNamevar reports whether a name that finds a resource is neither its title nor an alias.
// A relationship may use such a name, but a finished catalog of Puppet's does not know it.
func (c *compiled) isOnlyNamevar(name string, r *catalog.Resource) bool {
	aliases, _ := r.Get("alias")
	if name == r.Title || slices.Contains(value.Flatten(aliases), value.Value(value.String(name))) {
		return false
	}
	// Without a namevar of its own, it was found by another spelling of its title, as /etc is by /etc/.
	namevars, _, _ := c.readTitle(r) // describing the resource reports a failure
	return slices.ContainsFunc(namevars, func(namevar string) bool { return r.Param(namevar) != nil })
}

func (c *compiled) describeAll() (value.Value, error) {
	all := value.Array{}
	for _, r := range c.resources() {
		described, err := c.describe(r)
		if err != nil {
			return nil, err
		}
		all = append(all, described)
	}
	return all, nil
}

// describe gives the arguments of Resource.new in lib/bunraku/spec/catalog.rb.
func (c *compiled) describe(r *catalog.Resource) (value.Value, error) {
	namevars, fromTitle, err := c.readTitle(r)
	if err != nil {
		return nil, err
	}
	parameters := value.NewHash(len(r.Params))
	for _, p := range r.Params {
		parameters.SetField(p.Name, p.Value)
	}
	return value.Array{
		value.String(r.Type), value.String(r.Title), parameters, fromTitle, value.Strings(namevars),
		value.String(strings.Join(r.Tags, " ")), value.String(r.Pos.File()), value.Int(r.Pos.Line), value.Bool(r.Exported),
	}, nil
}

// readTitle returns the names of a resource's namevars, and what its title gives them.
func (c *compiled) readTitle(r *catalog.Resource) ([]string, *value.Hash, error) {
	namevars := []string{"name"}
	if r.Kind == catalog.KindPrimitive {
		schema, err := c.session.Plugins().Schema(strings.ToLower(r.Type))
		if err != nil {
			return nil, nil, err
		}
		if namevars = schema.Namevars(); schema.ParseTitle != nil {
			parts, err := schema.ParseTitle(r.Title)
			return namevars, parts, err
		}
	}
	return namevars, value.NewHash(1).SetField(namevars[0], value.String(r.Title)), nil
}

// count counts the resources of a type or, for "Resource", of all types but classes and nodes.
func (c *compiled) count(typeName string) int {
	count := 0
	for _, r := range c.resources() {
		isCounted := r.Type == typeName
		if typeName == "Resource" {
			isCounted = r.Type != "Class" && r.Type != "Node"
		}
		if isCounted && !isInEveryCatalog(r.Ref()) {
			count++
		}
	}
	return count
}

func isInEveryCatalog(ref value.Ref) bool {
	return ref.Type == "Stage" && ref.Title == "main" || ref.Type == "Class" && (ref.Title == "main" || ref.Title == "Settings")
}

// instead says what the catalog has in place of a missing resource.
func (c *compiled) instead(missing value.Ref) string {
	if r := c.find(missing); r != nil {
		return "it has that under another title, as " + r.Ref().Label()
	}
	if c.session.Scope().Catalog().Resource(missing) != nil {
		return "it is declared, but is not in this catalogue: is it virtual or exported?"
	}
	var titles, namesakes []string
	for _, r := range c.resources() {
		if r.Type == missing.Type && !isInEveryCatalog(r.Ref()) {
			titles = append(titles, r.Title)
		} else if r.Title == missing.Title {
			namesakes = append(namesakes, r.Ref().Label())
		}
	}
	// The likeliest is a misspelling, and then what starts alike, as a file in the same folder does.
	nearest := diag.Nearest(missing.Title, titles)
	likeness := func(title string) int {
		if title == nearest {
			return len(missing.Title) + 1
		}
		return sharedPrefix(title, missing.Title)
	}
	slices.SortStableFunc(titles, func(a, b string) int { return likeness(b) - likeness(a) })
	var labels []string
	for _, title := range titles {
		labels = append(labels, value.Ref{Type: missing.Type, Title: title}.Label())
	}
	labels = append(labels, namesakes...)
	if len(labels) == 0 {
		return "it has no " + missing.Type + " at all"
	}
	return "it has " + review.List(labels, listedTitles)
}

func sharedPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func (c *compiled) inspect() *transaction.Inspection {
	if c.inspection == nil {
		c.inspection, c.unjudged = c.repo.Inspect(c.ctx, c.session, c.catalog, c.log)
	}
	return c.inspection
}

// doubt says why the types could not see all of the catalog, or returns nil.
func (c *compiled) doubt() value.Array {
	c.inspect()
	switch {
	case review.IsWindows(c.session.Facts()):
		return verdict("unjudged", value.String("the catalog compiles, but resource types cannot check a catalog for Windows"))
	case len(c.unjudged) > 0:
		fault := c.unjudged[0]
		return verdict("unjudged", value.String(fmt.Sprintf("only the node can judge %s, and here: %v", fault.Resource.Ref().Label(), fault.Err)))
	}
	return nil
}

// validate puts the catalog through its types, and looks for cycles.
func (c *compiled) validate() value.Array {
	found := c.inspect()
	if len(found.Faults) > 0 {
		return failed(found.Faults[0].Err)
	}
	var cycles []string
	for _, cycle := range found.Cycles {
		var labels []string
		for _, r := range slices.Concat(cycle, cycle[:1]) {
			labels = append(labels, r.Ref().Label())
		}
		cycles = append(cycles, "("+strings.Join(labels, " => ")+")")
	}
	if doubt := c.doubt(); doubt != nil && cycles == nil {
		return doubt
	}
	return verdict("ok", value.Strings(cycles))
}
