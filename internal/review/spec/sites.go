package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"sync"

	"bunraku/internal/compile"
	"bunraku/internal/review"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// siteDescription is what Ruby says of an example's environment, in JSON.
type siteDescription struct {
	Environment string            `json:"environment"`
	ModulePath  []string          `json:"modulepath"`
	VendorDir   string            `json:"vendormoduledir"`
	Settings    map[string]string `json:"settings"`
}

// sites holds the environments of a run. All workers share them, so each manifest is parsed once.
type sites struct {
	settings *settings.Settings

	mutex         sync.Mutex
	byDescription map[string]*review.Repo
}

func (s *sites) open(description string) (*review.Repo, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if repo := s.byDescription[description]; repo != nil {
		return repo, nil
	}
	var wanted siteDescription
	if err := json.Unmarshal([]byte(description), &wanted); err != nil {
		return nil, err
	}
	// Specs also assign settings that only Puppet's own machinery has.
	maps.DeleteFunc(wanted.Settings, func(name, _ string) bool {
		_, known := setting.Lookup(name)
		return !known
	})
	chosen, err := s.settings.With(wanted.Settings)
	if err != nil {
		return nil, fmt.Errorf("cannot use the spec's settings: %w", err)
	}
	env := &settings.Environment{Name: wanted.Environment, ModulePath: wanted.ModulePath, VendorDir: wanted.VendorDir}
	if s.byDescription == nil {
		s.byDescription = map[string]*review.Repo{}
	}
	s.byDescription[description] = review.Borrow(compile.SiteAt(chosen, env))
	return s.byDescription[description], nil
}

func (s *sites) close() {
	var closing sync.WaitGroup
	for _, repo := range s.byDescription {
		closing.Go(repo.Close)
	}
	closing.Wait()
}

// describeModules returns the entries of Engine.config that follow from a site's module path.
func describeModules(site *compile.Site) *value.Hash {
	var modules value.Array
	for _, module := range site.Environment.Modules() {
		modules = append(modules, value.Strings([]string{module.Name, module.Dir}))
	}
	return value.NewHash(4).
		SetField("environment", value.String(site.Environment.Name)).
		SetField("modulepath", value.Strings(site.Environment.ModulePath)).
		SetField("modules", modules).
		SetField("libdirs", value.Strings(site.Loader.LibDirs()))
}
