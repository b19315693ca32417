// Package resources is the resource type that purges what no manifest declares.
package resources

import (
	"strconv"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Schema describes the type.
func Schema() *resource.Schema {
	return &resource.Schema{
		Name: "resources", AsksBeforePurging: true,
		Doc: "Removes the resources of one type that the catalog does not declare. They take on its metaparameters, " +
			"so `noop => true` shows what would go. One that a staying resource depends on is spared.",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Type: "String",
				Doc: "The type. It must have `ensure`, and be able to list what is on the machine."},
			{Name: "purge", Type: "Boolean", Default: value.Bool(false), Doc: "Whether to remove anything."},
			{Name: "unless_system_user", Values: []string{"true", "false"}, Patterns: []string{`^\d+$`},
				Doc: "For users: spares those up to this uid. The default, `true`, means below `UID_MIN` of `/etc/login.defs`."},
			{Name: "unless_uid", Type: "Variant[Integer, Array[Integer]]", Doc: "For users: more uids to spare."},
		},
	}
}

type purgeType struct {
	schema *resource.Schema
	run    *resource.Run
}

// New returns the type for one run.
func New(run *resource.Run) resource.Type { return &purgeType{schema: Schema(), run: run} }

func (t *purgeType) Schema() *resource.Schema { return t.schema }

func (t *purgeType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := t.schema.Read(decl)
	name := d.String("name")
	for _, uid := range d.Strings("unless_uid") {
		if _, err := strconv.ParseInt(uid, 0, 64); err != nil {
			d.Fail("unless_uid", "Invalid value %q.", uid)
		}
	}
	target, err := t.run.Catalog.Type(strings.ToLower(name))
	if err != nil {
		d.Fail("name", "Could not find resource type '%s': %w", name, err)
		return nil, d.Err()
	}
	if !d.Bool("purge") {
		return resource.Stateless(name), d.Err()
	}
	if target.Schema().Name == "file" {
		// Puppet lists no files, and so purges none.
		ctx.Log(diag.Warning, "", "Files cannot be purged this way; use the purge attribute of a directory")
		return resource.Stateless(name), d.Err()
	}
	ensure := target.Schema().Attribute("ensure")
	if ensure == nil || !ensure.IsProperty() {
		d.Fail("purge", "Purging is only supported on types that accept 'ensure'")
	}
	lister, ok := target.(resource.Lister)
	if !ok {
		d.Fail("purge", "Purging resources of type %s is not supported, since they cannot be queried from the system", name)
	}
	return &purge{Stateless: resource.Stateless(name), ctx: ctx, decl: decl, lister: lister, ensure: ensure}, d.Err()
}

type purge struct {
	resource.Stateless
	ctx    resource.Context
	decl   *catalog.Resource
	lister resource.Lister
	ensure *resource.Attribute
}

// Generate asks for the removal of everything listed. The transaction drops
// what is declared, and what refuses as a resource.PurgeGuard.
func (p *purge) Generate() ([]resource.Generated, error) {
	if restricted := p.ensure.Values != nil || p.ensure.Patterns != nil; restricted && p.ensure.Check(resource.Absent) != nil {
		p.ctx.Log(diag.Err, "", "The 'ensure' attribute on "+p.Name()+" resources does not accept 'absent' as a value")
		return nil, nil
	}
	found, err := p.lister.List()
	if err != nil {
		return nil, err
	}
	removals := make([]resource.Generated, len(found))
	for i, listed := range found {
		decl := listed.Clone()
		decl.Set("ensure", resource.Absent)
		for _, param := range p.decl.Params {
			if resource.IsMetaparameter(param.Name) && param.Name != "alias" {
				decl.Set(param.Name, param.Value)
			}
		}
		removals[i] = resource.Generated{Decl: decl, Purge: true}
	}
	return removals, nil
}
