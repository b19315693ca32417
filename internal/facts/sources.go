package facts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/hocon"
)

// Options says where facts come from, besides the machine.
type Options struct {
	Settings *settings.Settings
	// Environment, if not nil, adds its modules' external and Ruby facts.
	Environment *settings.Environment
	// Log receives what external facts print on standard error. It may be nil.
	Log diag.Logger
	// Ruby runs the files of facts. If it is nil, reading one of their facts fails.
	Ruby Ruby

	// ConfigFile replaces the usual facter.conf.
	ConfigFile string
	// ExternalDirs and CustomDirs add folders of external and Ruby facts.
	ExternalDirs, CustomDirs []string
	// NoBlock ignores the blocklist of facter.conf.
	NoBlock bool
	// NoCache ignores its ttls.
	NoCache bool
	// NoClientFacts leaves out clientcert, clientversion and clientnoop.
	NoClientFacts bool
}

func (o Options) warn(message string) {
	if o.Log != nil {
		o.Log.Log(diag.Entry{Level: diag.Warning, Source: "Facter", Message: message})
	}
}

// places is where external and Ruby facts are, in order of precedence.
type places struct {
	external, custom []string
	// blocked names facts, groups of facts, and files of external or Ruby facts.
	blocked []string
	cache   *cache
	// sequential says that Ruby facts must be resolved one at a time.
	sequential bool
}

func findPlaces(opts Options, m *machine) (places, error) {
	conf, err := readFacterConf(opts.ConfigFile, m)
	if err != nil {
		return places{}, err
	}
	p := places{cache: newCache(conf, opts), sequential: slices.Contains(conf.list("global", "sequential"), "true")}
	if opts.Environment != nil {
		for _, module := range opts.Environment.PluginModules() {
			if module == opts.Environment.Synced {
				continue // the settings pluginfactdest and factpath name its folders
			}
			if !opts.Environment.IsVendored(module.Path("facts.d")) {
				p.external = append(p.external, module.Path("facts.d"))
			}
			p.custom = append(p.custom, module.Path("lib/facter"))
		}
	}
	configured := conf.list("global", "external-dir")
	if configured == nil {
		configured = m.defaultExternalDirs()
	}
	p.external = slices.Concat(configured, p.external, []string{opts.Settings.String(setting.PluginFactDest)}, opts.ExternalDirs)
	p.custom = slices.Concat(p.custom, opts.Settings.List(setting.FactPath), opts.CustomDirs,
		conf.list("global", "custom-dir"), filepath.SplitList(m.getenv("FACTERLIB")))
	if slices.Contains(conf.list("global", "no-external-facts"), "true") {
		p.external = nil
	}
	if slices.Contains(conf.list("global", "no-custom-facts"), "true") {
		p.custom = nil
	}
	if !opts.NoBlock {
		for _, name := range conf.list("facts", "blocklist") {
			p.blocked = append(p.blocked, conf.withOwnGroup(name)...)
		}
	}
	return p, nil
}

func (m *machine) defaultExternalDirs() []string {
	if m.uid != 0 {
		home := m.getenv("HOME")
		if home == "" {
			return nil
		}
		return []string{home + "/.facter/facts.d", home + "/.puppetlabs/opt/facter/facts.d"}
	}
	return []string{m.path("/etc/puppetlabs/facter/facts.d"), m.path("/etc/facter/facts.d"), m.path("/opt/puppetlabs/facter/facts.d")}
}

type facterConf struct{ sections *value.Hash }

func readFacterConf(path string, m *machine) (facterConf, error) {
	candidates := []string{m.path("/etc/puppetlabs/facter/facter.conf"), m.path("/etc/facter/facter.conf")}
	if path != "" {
		candidates = []string{path}
	}
	for _, candidate := range candidates {
		text, err := os.ReadFile(candidate)
		if path == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && m.uid != 0) {
			continue
		} else if err != nil {
			return facterConf{}, err
		}
		document, err := hocon.Parse(&diag.Source{Name: candidate, Text: string(text)}, nil)
		sections, _ := document.(*value.Hash)
		return facterConf{sections}, err
	}
	return facterConf{}, nil
}

// list returns a setting's value, or its items, as text.
func (c facterConf) list(section, name string) []string {
	var items []string
	if v := dig(c.sections, section, name); v != nil {
		for _, item := range value.Flatten(v) {
			items = append(items, item.String())
		}
	}
	return items
}

// withOwnGroup returns a name, and the members of the group that fact-groups defines by it.
func (c facterConf) withOwnGroup(name string) []string {
	return append([]string{name}, c.list("fact-groups", name)...)
}

// dig returns what lies at a path of keys, or nil.
func dig(v value.Value, path ...string) value.Value {
	for _, name := range path {
		hash, _ := v.(*value.Hash)
		var ok bool
		if v, ok = hash.Field(name); !ok {
			return nil
		}
	}
	return v
}
