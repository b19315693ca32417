package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/transaction"
)

// Machine is this node as a run sees it: its facts, and a session with its code.
type Machine struct {
	*compile.Site
	Facts   *facts.Set
	Session *compile.Session
	// typeReadsFacts is set once the run has a type that may read any fact in its turn.
	typeReadsFacts, settled bool
	// Served holds the types that an agent connects to its server.
	Served map[string]func(*resource.Run) resource.Type
}

func openMachine(ctx context.Context, s *settings.Settings, classes []string, log diag.Logger) (*Machine, error) {
	site, err := compile.NewSite(s, log)
	if err != nil {
		return nil, err
	}
	return OpenMachine(ctx, site, classes, log)
}

// OpenMachine returns this node with a site's code. The caller closes it.
func OpenMachine(ctx context.Context, site *compile.Site, classes []string, log diag.Logger) (*Machine, error) {
	node, err := site.LocalNode(ctx, facts.Options{}, log)
	if err != nil {
		return nil, err
	}
	node.Classes = classes
	m := &Machine{Site: site, Facts: node.Facts}
	if m.Session, err = site.Session(ctx, node, log); err != nil {
		return nil, err
	}
	return m, nil
}

// Close has nothing left to lose, so it reports no error.
func (m *Machine) Close() { _ = m.Session.Close() }

func (m *Machine) catalog(request Request) (*catalog.Catalog, error) {
	if request.Catalog != nil {
		cat, err := catalog.Decode(request.Catalog)
		if err != nil {
			return nil, fmt.Errorf("Could not deserialize catalog from json: %w", err)
		}
		return cat, nil
	}
	start := time.Now()
	cat, err := m.Session.Compile(request.Code)
	if err != nil {
		return nil, err
	}
	request.Output.Log.Log(diag.Entry{Level: diag.Notice, Message: fmt.Sprintf(
		"Compiled catalog for %s in environment %s in %.2f seconds",
		m.Session.Name, m.Environment.Name, time.Since(start).Seconds())})
	// A deferred call may use a function or a variable of the manifest.
	if slices.ContainsFunc(cat.Resources, transaction.Defers) {
		return cat, nil
	}
	m.Session.Site().Loader.ForgetManifests()
	return cat, m.Session.Reset()
}

// typeMaker returns the function that makes each type of one run.
func (m *Machine) typeMaker(run *resource.Run) func(name string) (resource.Type, error) {
	return func(name string) (resource.Type, error) {
		if served := m.Served[name]; served != nil {
			return served(run), nil
		}
		t, err := m.Session.Plugins().Type(run, name)
		m.typeReadsFacts = m.typeReadsFacts || t != nil && t.Schema().ReadsFacts
		return t, err
	}
}

// settleFacts comes before each change. It resolves every fact if anything may yet
// read one, so that all of a run sees the facts from before it, as in Puppet.
func (m *Machine) settleFacts() {
	if m.settled {
		return
	}
	lateDeferred := !m.Settings.Bool(setting.PreprocessDeferred)
	rubyReports := slices.ContainsFunc(m.Settings.List(setting.Reports), func(name string) bool { return !isBuiltInProcessor(name) })
	if m.typeReadsFacts || m.Session.Plugins().InRun() || lateDeferred || rubyReports {
		m.settled = true
		m.Facts.Settle()
	}
}

func (m *Machine) typeNames() []string {
	return slices.Compact(slices.Sorted(slices.Values(m.Session.Plugins().Names())))
}
