package compile

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/host"
	"bunraku/internal/lang/compiler"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/hiera"
	"bunraku/internal/lang/loader"
	"bunraku/internal/plugins"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// Node is a machine that code is evaluated for. Only Facts is required.
type Node struct {
	Facts *facts.Set
	// Name selects the node statement. By default it follows the settings
	// node_name_fact and node_name_value.
	Name string
	// Trusted is $trusted. By default it is that of a local run under the setting certname.
	Trusted *value.Hash
	// ServerFacts are added to $server_facts, and become variables.
	ServerFacts *value.Hash
	// Classes are included as well as what the code declares.
	Classes []string
	// WithoutNodes evaluates no node statement.
	WithoutNodes bool
	// Classification and Exported are given by a server.
	Classification compiler.Classification
	Exported       compiler.Exported
	// Query, if set, answers puppetdb_query.
	Query Query
	// Produced is given by a server or a job.
	Produced compiler.Produced
	// StandIns, if set, come before every other function.
	StandIns fn.Library
	// host, if set, resolved the custom facts or is a pool's.
	host *plugins.Host
}

// Session evaluates code for one node. It compiles at most one catalog, and is
// not safe for concurrent use.
type Session struct {
	// Name is the node's.
	Name     string
	ctx      context.Context
	site     *Site
	facts    *facts.Set
	plugins  *plugins.Host
	options  compiler.Options
	compiler *compiler.Compiler
}

// Session returns a session that has evaluated nothing. The caller closes it.
func (site *Site) Session(ctx context.Context, node Node, log diag.Logger) (*Session, error) {
	s := site.Settings
	name, err := nodeName(s, node)
	if err != nil {
		return nil, err
	}
	if err := site.Environment.CheckModulePath(); err != nil {
		return nil, err
	}
	if node.Trusted == nil {
		node.Trusted = LocalTrust(s.String(setting.Certname))
	}
	session := &Session{Name: name, ctx: ctx, site: site, facts: node.Facts, plugins: node.host}
	if session.plugins == nil {
		session.plugins = site.NewHost(ctx, log)
	}
	session.plugins.SetFacts(node.Facts)
	libraries := site.libraries
	if node.StandIns != nil {
		libraries = append([]fn.Library{node.StandIns}, libraries...)
	}
	session.options = compiler.Options{
		Options: eval.Options{
			Loader:          site.Loader,
			Libraries:       libraries,
			Fallback:        node.Query.library(),
			Ruby:            session.plugins,
			Facts:           node.Facts,
			Settings:        settingVariables{site, node.Exported != nil},
			Log:             log,
			Strict:          map[string]eval.Strictness{"off": eval.Ignore, "error": eval.Refuse}[s.String(setting.Strict)],
			StrictVariables: s.Bool(setting.StrictVariables),
			Silenced:        s.List(setting.DisableWarnings),
			Generated:       site.Generated,
			TypeCache:       &site.types,
		},
		Types:       session.plugins,
		Data:        classData{site},
		Node:        name,
		Classes:     node.Classes,
		Trusted:     node.Trusted,
		ServerFacts: node.ServerFacts.Clone().SetField("environment", value.String(site.Environment.Name)),

		Classification: node.Classification,
		Exported:       node.Exported,
		WithoutNodes:   node.WithoutNodes,
		Produced:       node.Produced,
	}
	return session, session.Reset()
}

// Reset forgets the resources and variables of what has been compiled, which take more memory than the catalog.
func (s *Session) Reset() (err error) {
	s.compiler, err = compiler.New(s.ctx, s.options)
	return err
}

func nodeName(s *settings.Settings, node Node) (string, error) {
	fact := s.String(setting.NodeNameFact)
	if node.Name != "" || fact == "" {
		return cmp.Or(node.Name, s.String(setting.NodeNameValue)), nil
	}
	if name, _ := node.Facts.Fact(fact); name.String() != "" {
		return name.String(), nil
	}
	return "", cmp.Or(node.Facts.Err(), fmt.Errorf("the fact '%s', which node_name_fact names, has no value", fact))
}

// LocalTrust returns the $trusted of a node that compiles for itself.
func LocalTrust(certname string) *value.Hash {
	hostname, rest, dotted := strings.Cut(certname, ".")
	var domain value.Value = value.Undef
	if dotted {
		domain = value.String(rest)
	}
	return value.NewHash(6).
		SetField("authenticated", value.String("local")).
		SetField("certname", value.String(certname)).
		SetField("extensions", value.NewHash(0)).
		SetField("hostname", value.String(hostname)).
		SetField("domain", domain).
		SetField("external", value.NewHash(0))
}

// Compile returns the node's catalog. Code, if not nil, replaces the main manifest.
func (s *Session) Compile(code *diag.Source) (*catalog.Catalog, error) {
	manifest, err := s.site.manifest(code)
	if err != nil {
		return nil, s.onNode(err)
	}
	return s.CompileFiles(manifest)
}

// CompileFiles is Compile with parsed files in place of the main manifest.
func (s *Session) CompileFiles(manifest []*loader.File) (*catalog.Catalog, error) {
	compiled, err := s.compile(manifest)
	if err := s.onNode(err); err != nil {
		return nil, err
	}
	return compiled, nil
}

func (s *Session) onNode(err error) error {
	if err := s.Outcome(err); err != nil {
		return fmt.Errorf("%w on node %s", err, s.Name)
	}
	return nil
}

func (s *Session) compile(manifest []*loader.File) (*catalog.Catalog, error) {
	version, err := s.site.CodeVersion(s.ctx)
	if err != nil {
		return nil, err
	}
	compiled, err := s.compiler.Compile(manifest)
	if err != nil {
		return nil, err
	}
	compiled.Version, compiled.UUID, compiled.CodeID = version, host.NewUUID(), s.site.Environment.Commit
	return compiled, nil
}

// Scope returns the top scope, which is an fn.Scope. It has the node's facts
// and, after Compile, the variables of the manifest too.
func (s *Session) Scope() *eval.Scope { return s.compiler.Scope() }

// Resolve returns v with each Deferred in it replaced by the result of its call.
func (s *Session) Resolve(v value.Value) (value.Value, error) {
	resolved, err := s.compiler.Resolve(v)
	return resolved, s.Outcome(err)
}

// Outcome returns the error of code that was evaluated in the session. A fact that
// could not be resolved comes first: the code took it for undefined, and went on.
func (s *Session) Outcome(err error) error { return cmp.Or(s.facts.Err(), err) }

// Close ends any Ruby process that the session started.
func (s *Session) Close() error {
	s.plugins.Close()
	return nil
}

// Record starts a record of the session's Hiera lookups. It comes before Compile.
func (s *Session) Record() *hiera.Record { return s.site.Hiera.Record(s.Scope()) }

// Trace tells how the session's compile came to its resources.
func (s *Session) Trace() compiler.Trace { return s.compiler.Trace() }

// Exports returns what the compiled node offers to others.
func (s *Session) Exports() ([]*catalog.Resource, error) { return s.compiler.Exports() }

// Site returns the code that the session evaluates.
func (s *Session) Site() *Site { return s.site }

// Facts returns the node's facts.
func (s *Session) Facts() *facts.Set { return s.facts }

// Plugins returns what runs the session's Ruby.
func (s *Session) Plugins() *plugins.Host { return s.plugins }
