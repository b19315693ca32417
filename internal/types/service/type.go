// Package service is the service type.
//
//	schema.go     attributes and providers
//	type.go       choosing a provider, and listing
//	service.go    one declared service: its status, and starting and stopping it
//	state.go      comparing it with the machine, and changing it
//	reversal.go   setting it back
//	process.go    finding a daemon in the process table
//	scripts.go    the providers base, init, debian and redhat
//	openrc.go     the provider openrc
//	systemd.go    the provider systemd
//	readahead.go  asking systemd about many units at once
package service

import (
	"errors"
	"os"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// manager is what a provider does.
type manager interface {
	// command returns the provider's way to start, stop, restart or ask for the
	// status of a service, or nil if it has none.
	command(s *service, action string) ([]string, error)
	list(tools provider.Tools) ([]string, error)
}

// enabler is a manager that knows what starts at boot.
type enabler interface {
	// enabled returns the value of enable, and whether it is beyond changing.
	enabled(s *service) (state string, fixed bool, err error)
	enable(s *service, state string) error
}

type serviceType struct {
	run       *resource.Run
	schema    *resource.Schema
	tools     provider.Tools
	providers *resource.Providers
	managers  map[string]manager
	ahead     readAhead
}

// New returns the service type for one run.
func New(run *resource.Run) resource.Type {
	first, _ := os.ReadFile("/proc/1/comm")
	return newType(run, strings.Contains(string(first), "systemd"))
}

func newType(run *resource.Run, underSystemd bool) *serviceType {
	schema := Schema()
	return &serviceType{
		run: run, schema: schema, tools: provider.NewTools(run),
		providers: resource.NewProviders(schema, candidates(run.Facts, underSystemd)...),
		managers: map[string]manager{
			"base": base{}, "init": scripts{}, "debian": debian{}, "redhat": redhat{}, "openrc": openrc{},
			"systemd": systemd{onDebian: resource.FactIs(run.Facts, "os.family", "Debian")},
		},
	}
}

// candidates are in the order of preference.
func candidates(facts resource.Facts, underSystemd bool) []resource.Candidate {
	only := func(holds bool, otherwise string, programs ...string) func() error {
		if holds {
			return provider.Needs(programs...)
		}
		return func() error { return errors.New(otherwise) }
	}
	hasOwnScripts := resource.FactIs(facts, "os.name", "Debian", "Ubuntu") || resource.FactIs(facts, "os.family", "RedHat")
	return []resource.Candidate{
		{Name: "systemd", Suitable: only(underSystemd, "process 1 is not systemd", "systemctl")},
		{Name: "debian", Suitable: only(!underSystemd, "process 1 is systemd", updateRC, invokeRC, debianService)},
		{Name: "redhat", Suitable: provider.Needs(chkconfig, redhatService)},
		{Name: "openrc", Suitable: provider.Needs("rc-service", "rc-update")},
		provider.Only("launchd", facts, "os.name", "Darwin"),
		provider.Only("openwrt", facts, "os.name", "OpenWrt"),
		{Name: "init", Suitable: only(!hasOwnScripts, "this system's init scripts have a provider of their own")},
		{Name: "base"},
	}
}

func (t *serviceType) Schema() *resource.Schema { return t.schema }

func (t *serviceType) List() ([]*catalog.Resource, error) {
	var found []*catalog.Resource
	seen := map[string]bool{}
	for _, name := range t.providers.Suitable() {
		services, err := t.managers[name].list(t.tools)
		if err != nil {
			return nil, err
		}
		for _, service := range services {
			if !seen[service] {
				seen[service] = true
				decl := provider.Found("Service", service)
				decl.Set("provider", value.String(name))
				found = append(found, decl)
			}
		}
	}
	return found, nil
}
