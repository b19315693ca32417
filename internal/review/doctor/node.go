package doctor

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/agent"
	"bunraku/internal/apply"
	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/pki"
	"bunraku/internal/plugins"
	"bunraku/internal/review"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// node is what Puppet has on this machine.
type node struct {
	name, environment string
	// hasPuppet says that Puppet is configured here, or has run.
	hasPuppet bool
	// certificate is nil for a node that has no server.
	certificate *x509.Certificate
	// cached is the catalog at cachedPath, or nil.
	cached     *catalog.Catalog
	cachedPath string
}

func (e *exam) findNode() (*node, error) {
	s := e.Settings
	n := &node{name: s.String(setting.NodeNameValue), environment: s.String(setting.Environment), cachedPath: e.Catalog}
	if n.cachedPath == "" {
		n.cachedPath = filepath.Join(e.puppetsPath(setting.ClientDataDir), "catalog", n.name+".json")
	}
	text, err := os.ReadFile(n.cachedPath)
	if err != nil && (e.Catalog != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("cannot read Puppet's catalog: %w", err)
	}
	if err == nil {
		if n.cached, err = catalog.Decode(&diag.Source{Name: n.cachedPath, Text: string(text)}); err != nil {
			// The message alone has no excerpt, which may be a secret.
			return nil, fmt.Errorf("cannot read Puppet's catalog: %s", err.Error())
		}
		// The server may have put the node in another environment than it asks for.
		if !s.SetByFlag(setting.Environment) && n.cached.Environment != "" {
			n.environment = n.cached.Environment
		}
		if e.Catalog != "" && n.cached.Name != "" {
			n.name = n.cached.Name
		}
	}
	if pem, err := os.ReadFile(s.String(setting.HostCert)); err == nil {
		certificates, err := pki.ParseAll(pki.CertificateBlock, string(pem), x509.ParseCertificate)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", s.String(setting.HostCert), err)
		}
		n.certificate = certificates[0]
	}
	n.hasPuppet = n.cached != nil || n.certificate != nil || exists(e.puppetsPath(setting.StateFile)) || exists(s.String(setting.Config))
	return n, nil
}

// checkSettings reads puppet.conf as each command that would run here does.
func (e *exam) checkSettings() {
	r := e.report
	if e.node.certificate != nil {
		if err := agent.CheckSettings(e.Settings); err != nil {
			e.addError(&r.Unsupported, diag.Locate(err, diag.At(e.Settings.String(setting.Config), 0)))
		}
	}
	for _, section := range []string{settings.Agent, settings.User, settings.Server} {
		s, err := e.Settings.InSection(section)
		if err != nil {
			e.addError(&r.Unsupported, err)
			continue
		}
		isServer := section == settings.Server && exists(e.puppetsPath(setting.CADir))
		compilesHere := isServer || section == settings.User && e.node.certificate == nil
		if !compilesHere {
			continue
		}
		for d, fault := range s.Unsupported() {
			servedOnly := d == setting.StoreConfigs.Definition || d == setting.NodeTerminus.Definition && s.String(d) == "exec"
			if !isServer || !servedOnly {
				e.addError(&r.Unsupported, fault)
			}
		}
	}
}

// inspectCached takes Puppet's catalog as our agent would, with the plugins that Puppet has synced.
func (e *exam) inspectCached(ctx context.Context) error {
	if e.node.certificate == nil && e.Dir != "" {
		// Nothing is synced to a node without a server. Its own compile shows what it needs.
		return nil
	}
	site := apply.SyncedSite(e.scratch)
	machine, err := apply.OpenMachine(ctx, site, nil, quiet)
	if err != nil {
		return fmt.Errorf("cannot gather this machine's facts: %w", err)
	}
	defer machine.Close()
	machine.Facts.All()
	e.addFault(machine.Facts.Err())
	ruby := machine.Session.Plugins()
	e.addUses(ruby)
	if e.node.cached == nil {
		return nil
	}
	repo := review.Borrow(site)
	defer repo.Close()
	agent.InferKinds(e.node.cached, ruby)
	received := repo.Received(ctx, machine.Session, e.node.cached)
	secrets := review.NewSecrets().Learn(received)
	for _, fault := range received.Inspect(quiet).Faults {
		place, message, hint := split(fault.Err)
		if place.File == "" && fault.Resource != nil {
			place = placeOf(fault.Resource.Pos)
		}
		// Puppet took this catalog, so whatever we refuse in it is our lack.
		e.add(&e.report.Unsupported, place, secrets.Scrub(message), secrets.Scrub(hint))
	}
	e.examineCatalog(ruby, e.node.cached)
	return nil
}

func (e *exam) addUses(ruby *plugins.Host) {
	for _, use := range ruby.Uses() {
		e.addPlugin(use.Plugin, true)
	}
}

// examineCatalog notes what applying a catalog would need.
func (e *exam) examineCatalog(ruby *plugins.Host, compiled *catalog.Catalog) {
	type use struct{ typeName, provider string }
	supports := map[use]plugins.Support{}
	for _, r := range compiled.Resources {
		if r.Kind == catalog.KindDefined {
			continue
		}
		u := use{typeName: strings.ToLower(r.Type)}
		if provider, given := r.Get("provider"); given && !value.HasSensitive(provider) {
			u.provider = provider.String()
		}
		support, known := supports[u]
		if !known {
			support = ruby.Support(u.typeName, u.provider)
			supports[u] = support
			if support.InRuby != nil {
				e.addPlugin(*support.InRuby, true)
			}
		}
		if support.Refusal != "" {
			e.add(&e.report.Unsupported, placeOf(r.Pos), support.Refusal, "")
		}
		ensure, _ := r.Get("ensure")
		if r.Type == "Service" && r.Title == "puppet" && slices.Contains([]string{"running", "true"}, ensure.String()) {
			e.add(&e.report.Notes, placeOf(r.Pos), "Service[puppet] keeps Puppet's agent running", "Change it when you switch. Until then the two take turns.")
		}
	}
}

// hasEntries reports whether a folder holds anything, or may.
func hasEntries(dir string) bool {
	entries, err := os.ReadDir(dir)
	return len(entries) > 0 || err != nil && !host.IsAbsent(err)
}
