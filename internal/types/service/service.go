package service

import (
	"errors"
	"fmt"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
)

// The actions, named as the attributes that replace their commands.
const (
	start   = "start"
	stop    = "stop"
	restart = "restart"
	status  = "status"
)

// service is one declared service.
type service struct {
	*provider.Choice
	of    *serviceType
	ctx   resource.Context
	decl  *resource.Declaration
	tools provider.Tools
	name  string
}

// supervisor is a manager with something to do around a start, stop or restart.
type supervisor interface {
	around(s *service, action string, do func() error) error
}

func (t *serviceType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := t.schema.Read(decl)
	s := &service{of: t, ctx: ctx, decl: d, tools: t.tools, name: d.String("name")}
	for _, attribute := range []string{start, stop, restart, status, "binary", "pattern"} {
		d.String(attribute)
	}
	s.Choice = provider.Choose(t.providers, d, func(name string) {
		d.Restrict(ctx, name)
		features := map[string]string{"mask": "maskable", "manual": "manual_startable", "delayed": "delayed_startable"}
		for _, want := range d.Strings("enable") {
			provider.NeedFeature(d, t.schema, name, features[want], "enable", want)
		}
		if name != "systemd" && name != "base" {
			provider.RefuseOption(d, "name")
		}
	})
	return s, d.Err()
}

func (s *service) Name() string { return s.name }

func (s *service) manager() manager { return s.of.managers[s.Chosen()] }

// command returns the declared command for an action, or else the provider's,
// and the tools that run it. Like Puppet, they leave a service its locale.
func (s *service) command(action string) (provider.Tools, []string, error) {
	tools := s.tools.Hiding(s.decl, action, "binary")
	tools.Base.KeepLocale = true
	line := s.decl.String(action)
	if line == "" && action == start && s.Chosen() == "base" {
		line = s.decl.String("binary")
	}
	if line != "" {
		tools.Base.Label = line
		return tools, host.CommandLine(line), nil
	}
	args, err := s.manager().command(s, action)
	return tools, args, err
}

func (s *service) running() (bool, error) {
	if s.decl.Has(status) {
		s.of.run.Touched()
	}
	tools, args, err := s.command(status)
	if err != nil {
		return false, err
	}
	if args == nil {
		pid, err := s.findProcess()
		return pid != 0, err
	}
	tools.Base.Abridge = true
	result, err := tools.Ask(args...)
	mustStop := s.Chosen() == "systemd" && !s.decl.Has(status) && s.decl.String("ensure") == "stopped"
	return result.Status == 0 || mustStop && isBetweenStates(result.Stdout), err
}

// changing returns the service for a change, whose commands a signal does not
// stop: it could come between the stop and the start of a restart.
func (s *service) changing() *service {
	copied := *s
	copied.tools = s.tools.Uninterrupted()
	return &copied
}

func (s *service) act(action string) error {
	do := func() error { return s.perform(action) }
	if supervisor, ok := s.manager().(supervisor); ok {
		return supervisor.around(s, action, do)
	}
	return do()
}

func (s *service) perform(action string) error {
	tools, args, err := s.command(action)
	switch {
	case err != nil:
		return err
	case args != nil:
		if err := tools.Do(args...); err != nil {
			return fmt.Errorf("Could not %s %s: %w", action, s.decl.Resource.Ref().Label(), err)
		}
		return nil
	case action == stop:
		return s.kill()
	case action == start:
		return errors.New("Services must specify a start command or a binary")
	}
	if err := s.perform(stop); err != nil {
		return err
	}
	return s.perform(start)
}

// Refresh restarts the service if it is running.
func (s *service) Refresh() error {
	if _, err := s.Provider(); err != nil {
		return err
	}
	running, err := s.running()
	if err != nil {
		return err
	}
	if !running {
		s.ctx.Log(diag.Debug, "", "Skipping restart; service is not running")
		return nil
	}
	return s.changing().act(restart)
}

// accepts reports whether a property is unmanaged, or has a declared value.
func (s *service) accepts(property, state string) bool {
	accepted := s.decl.Strings(property)
	return len(accepted) == 0 || slices.Contains(accepted, state)
}
