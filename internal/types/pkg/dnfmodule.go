package pkg

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

const (
	dnfModule = "dnfmodule"
	// moduleStates is where dnf keeps the choice made for each module. To ask dnf would load every repository.
	moduleStates = "/etc/dnf/modules.d/"
)

// readModuleName takes NAME:STREAM/PROFILE apart, and reads the attributes that only a module has.
func (p *pack) readModuleName() {
	d := p.decl
	whole, profile, _ := strings.Cut(p.name, "/")
	name, stream, _ := strings.Cut(whole, ":")
	p.name, p.profile, p.enableOnly = name, cmp.Or(d.String("flavor"), profile), d.Bool("enable_only")
	if stream != "" && (p.want == present || p.want == latest) {
		p.want, p.accepted = stream, []string{stream}
	}
	switch {
	case refusePattern(p.name+p.want+p.profile) != nil:
		d.Fail("name", "A module, its stream and its profile cannot be patterns")
	case p.want == disabled && d.Has("flavor"):
		d.Fail("flavor", "Cannot have both `ensure => disabled` and `flavor`")
	case p.enableOnly && d.Has("flavor"):
		d.Fail("enable_only", "Cannot have both `enable_only => true` and `flavor`")
	case p.enableOnly && p.want == disabled:
		d.Fail("enable_only", "Cannot have both `ensure => disabled` and `enable_only => true`")
	}
}

// moduleState is what has been chosen for one of dnf's modules.
type moduleState struct {
	pack *pack
	r    request
	// stream is "" unless the module is enabled.
	stream     string
	isDisabled bool
	profiles   []string
}

func (p *pack) readModule() (*moduleState, error) {
	s := &moduleState{pack: p, r: p.request()}
	text, err := host.ReadText(moduleStates+p.name+".module", math.MaxInt32)
	if host.IsAbsent(err) {
		return s, nil
	}
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		key, setting, _ := strings.Cut(line, "=")
		settings[strings.TrimSpace(key)] = strings.TrimSpace(setting)
	}
	s.isDisabled = settings["state"] == disabled
	if settings["state"] == "enabled" {
		s.stream, s.profiles = settings["stream"], listedWords(settings["profiles"])
	}
	return s, err
}

func listedWords(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func (s *moduleState) Managed() []string { return s.pack.decl.Managed() }
func (s *moduleState) Exists() bool      { return s.stream != "" }

func (s *moduleState) ensure() string {
	if s.isDisabled {
		return disabled
	}
	return cmp.Or(s.stream, purged)
}

func (s *moduleState) Current(property string) (value.Value, error) {
	switch {
	case property == "ensure":
		return value.String(s.ensure()), nil
	case property != "flavor":
		return value.Undef, nil
	case len(s.profiles) == 0:
		return resource.Absent, nil
	}
	return value.String(s.profiles[0]), nil
}

func (s *moduleState) meets(want string) bool {
	switch want {
	case present, latest: // Streams have no order.
		return s.Exists()
	case absent:
		return s.ensure() == purged
	}
	return s.ensure() == want
}

func (s *moduleState) Compare(property string) (*resource.Change, error) {
	from, err := s.Current(property)
	switch {
	case property == "flavor" && !slices.Contains(s.profiles, s.r.profile):
		return &resource.Change{Property: property, From: from, To: value.String(s.r.profile)}, err
	case property == "ensure" && !slices.ContainsFunc(s.pack.accepted, s.meets):
		return ensureChange(from, s.r.want, s.ensure() == purged), err
	}
	return nil, err
}

func (s *moduleState) Apply(change resource.Change) error {
	s.r = s.r.forChange()
	var err error
	switch {
	case change.Property == "flavor":
		err = s.changeProfile()
	case s.r.want == disabled:
		err = s.dnf("disable", s.r.name)
	case s.r.unwanted():
		err = s.remove()
	default:
		err = s.install()
	}
	if err != nil {
		return err
	}
	now, err := s.pack.readModule()
	if err != nil {
		return err
	}
	left, err := now.Compare(change.Property)
	if left != nil {
		return fmt.Errorf("the %s of the module %s is still '%s', although dnf succeeded", change.Property, s.r.name, left.From)
	}
	return err
}

func (s *moduleState) dnf(action, module string) error {
	return s.r.do("dnf", "-y", "module", action, module)
}

// changeProfile installs the new one first, so that the packages which it shares with the others stay.
func (s *moduleState) changeProfile() error {
	prefix := s.r.name + ":" + s.stream + "/"
	err := s.dnf("install", prefix+s.r.profile)
	for _, other := range s.profiles {
		if err == nil {
			err = s.dnf("remove", prefix+other)
		}
	}
	return err
}

func (s *moduleState) remove() error {
	if len(s.profiles) > 0 {
		if err := s.dnf("remove", s.r.name); err != nil {
			return err
		}
	}
	return s.dnf("reset", s.r.name)
}

func (s *moduleState) install() error {
	wanted := s.r.name
	if s.r.exact() {
		wanted += ":" + s.r.want
	}
	// dnf installs no stream over another. That is removed only once the new one is known to exist.
	if s.ensure() != purged {
		if err := s.requireOffered(wanted); err != nil {
			return err
		}
		if err := s.remove(); err != nil {
			return err
		}
	}
	switch {
	case s.r.enableOnly:
		return s.dnf("enable", wanted)
	case s.r.profile != "":
		return s.dnf("install", wanted+"/"+s.r.profile)
	}
	err := s.dnf("install", wanted)
	// A stream that has no default profile is only enabled.
	if err != nil && strings.Contains(err.Error()+"\n", " groups or modules: "+wanted+"\n") {
		return s.dnf("enable", wanted)
	}
	return err
}

func (s *moduleState) requireOffered(module string) error {
	listing, err := s.r.tools.Output("dnf", "-y", "module", "list", module)
	if err == nil && s.r.profile != "" && !slices.Contains(listedWords(listing), s.r.profile) {
		return fmt.Errorf("the module %s has no profile %s", module, s.r.profile)
	}
	return err
}

// Reversal implements resource.Reversible.
func (s *moduleState) Reversal(resource.Change) (resource.Reversal, error) {
	if len(s.profiles) > 1 {
		return resource.Reversal{Lost: "several of its profiles were installed"}, nil
	}
	back := s.pack.of.schema.WithoutProperties(s.pack.decl.Resource)
	back.Set("name", value.String(s.r.name))
	back.Set("ensure", value.String(s.ensure()))
	back.Set("enable_only", value.Bool(s.Exists() && len(s.profiles) == 0))
	reversal := resource.Reversal{Back: []*catalog.Resource{back}}
	if len(s.profiles) == 1 {
		back.Set("flavor", value.String(s.profiles[0]))
		reversal.Lost = "its packages are installed again in their latest versions"
	} else if !s.r.enableOnly && !s.r.unwanted() && s.r.want != disabled {
		reversal.Lost = "the packages of its profile may stay, with their files and data"
	}
	return reversal, nil
}
