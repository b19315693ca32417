// Package file is the resource type for files, folders and symbolic links.
//
//	schema.go     the attributes
//	file.go       the type and its resources: relationships, reading ahead
//	declare.go    a declaration, checked and typed
//	state.go      a file as read, beside what was declared
//	ensure.go     creating, replacing and removing; links
//	content.go    comparing and writing content
//	diff.go       showing how content changes
//	sources.go    choosing among sources
//	dated.go      web sources that give only a date
//	ownership.go  owner, group and mode
//	mode.go       octal and symbolic modes
//	selinux.go    labels
//	backup.go     saving what is about to be lost
//	recurse.go    the resources for a tree
//	spared.go     what a removal must leave
//	plan.go       what a saved plan must know besides the properties
//	reversal.go   what an undo must keep of it
//	computed.go   files whose content another type computes
//
// Beneath it, source reads sources, fileset lists trees and checksum sums files.
package file

import (
	"errors"
	"fmt"
	"path"
	"sync"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/download"
	"bunraku/internal/host"
	"bunraku/internal/host/selinux"
	"bunraku/internal/resource"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/source"
	"bunraku/internal/types/filebucket"
	"bunraku/internal/value"
)

type fileType struct {
	run *resource.Run
	// puppet and web serve the sources of those schemes.
	puppet, web source.Server
	// remote says that puppet: sources cost a request, so are not read ahead.
	remote        bool
	digest        func() checksum.Kind
	selinux       func() bool
	policy        policyCache
	users, groups idCache
	// listed has what recursion has learnt of sources, by the path of the
	// resource that is about to be declared for each.
	listed map[string]*source.Metadata
	// onlyIfEmpty has the paths given to RemoveOnlyIfEmpty, until they are declared.
	onlyIfEmpty map[string]bool
	// managedByOthers spares each recursive file a search of the whole catalog.
	managedByOthers map[string]bool
	warned          map[string]bool
}

// New returns the type for a run that takes puppet:/// sources from local modules.
func New(run *resource.Run) resource.Type { return newType(run) }

// NewWithServer returns the type for a run that fetches puppet: sources from a server.
func NewWithServer(run *resource.Run, server source.Server) resource.Type {
	t := newType(run)
	t.puppet, t.remote = server, true
	return t
}

func newType(run *resource.Run) *fileType {
	return &fileType{
		run:    run,
		puppet: source.Modules(run.Settings, run.Environment),
		web: source.Web(sync.OnceValues(func() (*download.Client, error) {
			return download.New(run.Settings.DownloadOptions())
		})),
		digest:      sync.OnceValue(func() checksum.Kind { return checksum.Kind(run.Settings.String(setting.DigestAlgorithm)) }),
		selinux:     sync.OnceValue(selinux.IsOn),
		policy:      policyCache{run: run},
		onlyIfEmpty: map[string]bool{},
		users:       idCache{run: run, lookup: host.UserID, local: host.LocalUserIDs},
		groups:      idCache{run: run, lookup: host.GroupID, local: host.LocalGroupIDs},
		listed:      map[string]*source.Metadata{},
		warned:      map[string]bool{},
	}
}

func (*fileType) Schema() *resource.Schema { return schema() }

func (t *fileType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	f, err := t.declare(ctx, decl)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (t *fileType) declare(ctx resource.Context, decl *catalog.Resource) (*File, error) {
	f := &File{t: t, ctx: ctx, d: schema().Read(decl)}
	if f.spec = t.readSpec(f.d); f.d.Err() != nil {
		return nil, f.d.Err()
	}
	f.listed = t.listed[f.spec.path]
	delete(t.listed, f.spec.path)
	f.onlyIfEmpty = t.onlyIfEmpty[f.spec.path]
	delete(t.onlyIfEmpty, f.spec.path)
	f.warnOfDeclaration()
	return f, nil
}

// List implements resource.Lister, only to say what is needed instead.
func (*fileType) List() ([]*catalog.Resource, error) {
	return nil, errors.New("Listing all file instances is not supported. Name a file or directory, such as /etc")
}

// warnOnce logs in the program's name, once a run for each place.
func (t *fileType) warnOnce(pos diag.Pos, message string) {
	if key := fmt.Sprint(message, pos.LineOnly()); !t.warned[key] {
		t.warned[key] = true
		t.run.Log.Log(diag.Entry{Level: diag.Warning, Message: message, Pos: pos.LineOnly()})
	}
}

// File is one managed file.
type File struct {
	t    *fileType
	ctx  resource.Context
	d    *resource.Declaration
	spec spec
	// listed is the source as recursion found it, or nil.
	listed *source.Metadata
	// computed is set if another type supplies the content.
	computed    *Computed
	onlyIfEmpty bool
}

// Name returns the file's path, cleaned.
func (f *File) Name() string { return f.spec.path }

// Provider implements resource.Provided.
func (f *File) Provider() (string, error) {
	if declared := f.d.String("provider"); declared != "" && declared != "posix" {
		return "", &resource.UnsuitableError{Type: "file", Provider: declared}
	}
	return "posix", nil
}

// CheckCatalog implements resource.Checker.
func (f *File) CheckCatalog() error {
	if bucket := f.spec.bucket(); bucket != "" {
		return diag.Locate(filebucket.Check(f.t.run, bucket), f.d.Pos("backup").LineOnly())
	}
	return nil
}

// AutoRelations implements resource.AutoRelator.
func (f *File) AutoRelations() ([]resource.Relation, error) {
	var relations []resource.Relation
	require := func(typeName, title string) {
		relations = append(relations, resource.Relation{Kind: resource.Require, Target: value.Ref{Type: typeName, Title: title}})
	}
	for dir := f.spec.path; dir != "/"; {
		dir = path.Dir(dir)
		if _, found := f.t.run.Catalog.Find(ref(dir)); found {
			require("File", dir)
			break
		}
	}
	if len(f.spec.targets) > 0 {
		require("File", f.spec.targets[0])
	}
	if named(f.spec.owners) {
		require("User", f.spec.owners[0])
	}
	if named(f.spec.groups) {
		require("Group", f.spec.groups[0])
	}
	return relations, nil
}

func named(accounts []string) bool {
	if len(accounts) == 0 {
		return false
	}
	_, numeric := host.ParseID(accounts[0])
	return !numeric
}

func ref(path string) value.Ref { return value.Ref{Type: "File", Title: path} }

// Amend implements resource.Amender.
func (f *File) Amend(attribute string, v value.Value) error {
	if a := schema().Attribute(attribute); a == nil || a.Role == resource.Namevar || a.Role == resource.ReadOnly {
		return fmt.Errorf("cannot set '%s' on %s during a run", attribute, f.d.Resource.Ref().Label())
	}
	// An answer from reading ahead would be about the old declaration.
	f.t.run.Touched()
	// A module's Ruby unwraps the Sensitive fragments that it joins.
	if text, plain := v.(value.String); plain && attribute == "content" && f.t.run.QuotesSecret != nil && f.t.run.QuotesSecret(string(text)) {
		v = value.NewSensitive(v)
	}
	amended := f.d.Resource.Clone()
	amended.Set(attribute, v)
	d := schema().Read(amended)
	if spec := f.t.readSpec(d); d.Err() == nil {
		f.d, f.spec = d, spec
	}
	return d.Err()
}

// Read implements resource.Instance.
func (f *File) Read() (resource.State, error) {
	s := &state{spec: f.spec, file: f}
	if err := s.read(); err != nil {
		return nil, s.conceal(err)
	}
	return s, nil
}

// Probe implements resource.Prober.
func (f *File) Probe() bool {
	if f.computed != nil || f.spec.recurse != "" || f.needsNetwork() {
		return false
	}
	s := &state{spec: f.spec, file: f, probing: true}
	return resource.InSync(s, s.read()) && !s.hasNews
}
