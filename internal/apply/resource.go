package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/transaction"
	"bunraku/internal/value"
)

// Inspector works on this machine's resources one at a time, without a manifest.
type Inspector struct {
	machine *Machine
	output  Output
}

// NewInspector returns an Inspector, which the caller must close.
func NewInspector(ctx context.Context, s *settings.Settings, output Output) (*Inspector, error) {
	m, err := openMachine(ctx, s, nil, output.Log)
	if err != nil {
		return nil, err
	}
	return &Inspector{machine: m, output: output}, nil
}

// Close ends what the Inspector started.
func (in *Inspector) Close() { in.machine.Close() }

// TypeNames returns the names of the native types and of modules' types, sorted.
func (in *Inspector) TypeNames() []string { return in.machine.typeNames() }

// Schema returns the schema of the type with a name.
func (in *Inspector) Schema(ctx context.Context, name string) (*resource.Schema, error) {
	_, typ, err := in.open(ctx, name)
	if err != nil {
		return nil, err
	}
	return typ.Schema(), nil
}

// open starts a run in which providers know nothing yet.
func (in *Inspector) open(ctx context.Context, typeName string) (*transaction.Transaction, resource.Type, error) {
	tx, err := transaction.New(&catalog.Catalog{}, in.machine.transactionOptions(ctx, in.output.Log, in.output))
	if err != nil {
		return nil, nil, err
	}
	typ, err := tx.Type(strings.ToLower(typeName))
	if names := in.TypeNames(); err != nil && !slices.Contains(names, strings.ToLower(typeName)) {
		err = diag.Errorf(diag.Pos{}, "Could not find type %s", typeName).Suggest(typeName, names)
	}
	return tx, typ, err
}

// List returns every resource of a type that the machine has, by title.
func (in *Inspector) List(ctx context.Context, typeName string) ([]*catalog.Resource, error) {
	tx, typ, err := in.open(ctx, typeName)
	if err != nil {
		return nil, err
	}
	lister, ok := typ.(resource.Lister)
	if !ok {
		return nil, fmt.Errorf("Listing all %s instances is not supported.  Please give the name of one", typ.Schema().Name)
	}
	decls, err := lister.List()
	if err != nil {
		return nil, err
	}
	found, err := tx.Observe(decls)
	slices.SortStableFunc(found, func(a, b *catalog.Resource) int { return strings.Compare(a.Title, b.Title) })
	return found, err
}

// Show returns one resource as it is. If a provider lists it, that provider reads it.
func (in *Inspector) Show(ctx context.Context, typeName, title string) (*catalog.Resource, error) {
	tx, typ, err := in.open(ctx, typeName)
	if err != nil {
		return nil, err
	}
	decl := NewDeclaration(typeName, title)
	if lister, ok := typ.(resource.Lister); ok && len(typ.Schema().Providers) > 1 {
		// If listing fails, reading the one resource says whether that matters.
		listed, _ := lister.List()
		if i := slices.IndexFunc(listed, func(r *catalog.Resource) bool { return r.Title == title }); i >= 0 {
			decl = listed[i]
		}
	}
	return observeOne(tx, decl)
}

func observeOne(tx *transaction.Transaction, decl *catalog.Resource) (*catalog.Resource, error) {
	found, err := tx.Observe([]*catalog.Resource{decl})
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// NewDeclaration returns the declaration of a resource with no attributes.
func NewDeclaration(typeName, title string) *catalog.Resource {
	ref := value.NewRef(typeName, title)
	return &catalog.Resource{Type: ref.Type, Title: title, Kind: catalog.KindPrimitive, Tags: []string{strings.ToLower(ref.Type)}}
}

// Change applies one declaration under the run lock, without a report. It
// returns the declared properties as they are afterwards, and whether it failed.
func (in *Inspector) Change(ctx context.Context, decl *catalog.Resource) (after *catalog.Resource, failed bool, err error) {
	if _, _, err := in.open(ctx, decl.Type); err != nil {
		return nil, false, err
	}
	if failed, err = in.converge(ctx, decl); err != nil {
		return nil, false, err
	}
	tx, _, err := in.open(ctx, decl.Type)
	if err != nil {
		return nil, false, err
	}
	if after, err = observeOne(tx, decl); err != nil {
		return nil, false, err
	}
	after.Params = slices.DeleteFunc(after.Params, func(p catalog.Param) bool {
		return p.Name != "ensure" && p.Name != "provider" && decl.Param(p.Name) == nil
	})
	return after, failed, nil
}

func (in *Inspector) converge(ctx context.Context, decl *catalog.Resource) (failed bool, err error) {
	a := &Run{Settings: in.machine.Settings, Output: in.output, Machine: in.machine, Command: "resource"}
	unlock, err := LockRun(ctx, a.Settings, a.Output.Log)
	if err != nil {
		return false, err
	}
	defer unlock()
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	defer OnSignal(interrupt)()
	cat := &catalog.Catalog{Version: value.Int(0), Resources: []*catalog.Resource{decl}}
	a.Report = a.newReport(cat)
	tx, err := a.prepare(ctx, cat)
	if err != nil {
		return false, err
	}
	err = errors.Join(tx.Apply(a.Report), a.saveState())
	a.closeRecord()
	return a.Report.Outcome() == "failed", err
}
