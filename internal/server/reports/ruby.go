package reports

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/plugins"
	"bunraku/internal/server/code"
	"bunraku/internal/server/store"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// maxReports is how many reports one Ruby takes, since a processor may hold on to each.
const maxReports = 500

// Ruby finds a processor that is written in Ruby.
type Ruby struct {
	name         string
	settings     *settings.Settings
	environments *code.Environments
	log          diag.Logger
	// installed has the processor if it is among an installed Puppet's own files, and is else nil.
	installed *compile.Site
}

// NewRuby returns the processor with a name, which need not exist yet.
func NewRuby(name string, s *settings.Settings, environments *code.Environments, log diag.Logger) (r *Ruby, err error) {
	if !regexp.MustCompile(`^\w[\w-]*$`).MatchString(name) {
		return nil, fmt.Errorf("'%s' is not the name of a report processor", name)
	}
	r = &Ruby{name: name, settings: s, environments: environments, log: log}
	// Foreman's installer puts its processor in Puppet's library, and in no module.
	for _, library := range []string{s.String(setting.LibDir), "/opt/puppetlabs/puppet/lib/ruby/vendor_ruby", "/usr/lib/ruby/vendor_ruby", "/usr/share/ruby/vendor_ruby"} {
		path := filepath.Join(library, r.file())
		if _, missing := os.Stat(path); missing == nil {
			r.installed, err = r.siteWithOnly(path)
			break
		}
	}
	return r, err
}

func (r *Ruby) file() string { return "puppet/reports/" + r.name + ".rb" }

// siteWithOnly links the file into a module of its own, so that the rest of Puppet's library is never loaded.
func (r *Ruby) siteWithOnly(path string) (*compile.Site, error) {
	module := &settings.Module{Name: "(installed)", Dir: filepath.Join(r.settings.String(setting.VarDir), "server", "processors", r.name)}
	site := compile.SiteAt(r.settings, &settings.Environment{Name: r.settings.String(setting.Environment), Synced: module})
	link := module.Path("lib", r.file())
	if target, _ := os.Readlink(link); target == path {
		return site, nil
	}
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return nil, err
	}
	return site, os.Symlink(path, link)
}

// Check returns an error if a report from the default environment would find no such processor.
func (r *Ruby) Check() error {
	site, err := compile.NewSite(r.settings, diag.LoggerFunc(func(diag.Entry) {}))
	if r.installed != nil || err == nil && r.isIn(site) {
		return nil
	}
	return r.missing()
}

func (r *Ruby) isIn(site *compile.Site) bool {
	_, found := site.Loader.Require(r.file())
	return found
}

func (r *Ruby) missing() error {
	return fmt.Errorf("there is no report processor '%s': no module has lib/%s", r.name, r.file())
}

// find looks in the report's environment, in the default one, and among the installed files.
func (r *Ruby) find(ctx context.Context, environment string) (*compile.Site, error) {
	for _, name := range []string{environment, r.settings.String(setting.Environment)} {
		var found *compile.Site
		// The processor runs afterwards, since work that is given here is repeated if the code changes.
		err := r.environments.WithOneFile(ctx, name, func(d *code.Deployment) error {
			found = nil
			if r.isIn(d.Site) {
				found = d.Site
			}
			return nil
		})
		if err != nil && !errors.Is(err, code.ErrUnknown) {
			return nil, err
		}
		if err == nil && found != nil {
			return found, nil
		}
	}
	if r.installed == nil {
		return nil, r.missing()
	}
	return r.installed, nil
}

// NewProcessor returns one with a Ruby of its own, so that it holds up no compile and shares no state with one.
func (r *Ruby) NewProcessor() Processor { return &rubyProcessor{Ruby: r} }

type rubyProcessor struct {
	*Ruby
	// host is nil at rest. It runs the code of site, and stop kills it.
	host    *plugins.Host
	site    *compile.Site
	stop    context.CancelFunc
	reports int
}

func (p *rubyProcessor) Process(ctx context.Context, report store.Delivery) error {
	site, err := p.find(ctx, report.Environment)
	if err != nil {
		return err
	}
	if site != p.site || p.reports >= maxReports {
		p.Rest()
		if err := p.start(site); err != nil {
			return err
		}
	}
	p.reports++
	detach := context.AfterFunc(ctx, p.stop)
	err = p.host.ProcessReport(p.name, report.Body)
	if !detach() || err != nil {
		p.Rest()
	}
	return err
}

func (p *rubyProcessor) start(site *compile.Site) error {
	ctx, stop := context.WithCancel(context.Background())
	// As on Puppet Server, Facter tells a processor about the server.
	own, err := facts.Gather(ctx, facts.Options{Settings: p.settings, Log: p.log})
	if err != nil {
		stop()
		return err
	}
	p.host, p.site, p.stop, p.reports = site.NewHost(ctx, p.log), site, stop, 0
	p.host.SetFacts(own)
	return nil
}

func (p *rubyProcessor) Rest() {
	if p.host != nil {
		p.host.Close()
		p.stop()
		p.host, p.site = nil, nil
	}
}
