package pkg

import (
	"fmt"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// offerer is a manager that can tell beforehand whether a version can be had.
type offerer interface {
	offers(r request, version string) (bool, error)
}

// Reversal implements resource.Reversible. An installed package is removed and
// never purged, since a purge may delete its data.
func (s *state) Reversal(change resource.Change) (resource.Reversal, error) {
	back := s.pack.of.schema.WithoutProperties(s.pack.decl.Resource)
	back.Set("provider", value.String(s.pack.Chosen()))
	// The declared name and source may say which version is wanted.
	back.Set("name", value.String(s.r.name))
	back.Delete("source")
	reversal := resource.Reversal{Back: []*catalog.Resource{back}}
	switch {
	case change.Property == "mark":
		back.Set("mark", change.From)
	case !s.have.installed() && s.r.unwanted():
		return resource.Reversal{Lost: "its configuration files were purged"}, nil
	case !s.have.installed():
		back.Set("ensure", value.String(absent))
		reversal.Lost = "it is removed, but its configuration files, its data and the packages that came with it stay"
	case len(s.have.versions) > 1, s.have.listed && !s.r.unwanted():
		return resource.Reversal{Lost: "several versions of it can be installed side by side"}, nil
	case !s.pack.of.schema.Supports(s.pack.Chosen(), "versionable"):
		return resource.Reversal{Lost: "its provider cannot install version " + s.have.versions[0] + " by name"}, nil
	default:
		back.Set("ensure", value.String(s.have.versions[0]))
		if s.r.want == purged {
			reversal.Lost = "it is installed again, but what its purge deleted is gone"
		}
	}
	return reversal, nil
}

// CheckAvailable implements resource.AvailabilityChecker.
func (p *pack) CheckAvailable() error {
	if _, err := p.Provider(); err != nil {
		return err
	}
	source, canTell := p.of.managers[p.Chosen()].(offerer)
	if !canTell || !p.exact() {
		return nil
	}
	s, err := p.read(p.request())
	if err != nil || slices.Contains(s.have.versions, p.want) {
		return err
	}
	offered, err := source.offers(s.r, p.want)
	if err == nil && !offered {
		err = fmt.Errorf("no repository has version %s any more", p.want)
	}
	return err
}
