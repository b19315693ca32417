package record

import (
	"os"
	"path/filepath"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Reversal implements resource.Reversible: the record's files are put back whole.
func (r *record) Reversal(resource.Change) (resource.Reversal, error) {
	var reversal resource.Reversal
	for _, s := range r.stores {
		switch s := s.(type) {
		case crontab:
			if os.Geteuid() != 0 {
				return resource.Reversal{Lost: "only root can keep a copy of a crontab"}, nil
			}
			// Cron notices a table that is renamed into its folder, and not one that is edited there.
			reversal.Places = append(reversal.Places, resource.Place{Path: s.file(), Extent: resource.Content})
			continue
		case keyFile:
			reversal.Places = append(reversal.Places, resource.Place{Path: filepath.Dir(s.path), Follow: true})
		}
		reversal.Places = append(reversal.Places, resource.Edit(s.target()).Places...)
	}
	// A key of a user who does not exist has no file.
	reversal.Places = slices.DeleteFunc(reversal.Places, func(p resource.Place) bool { return !filepath.IsAbs(p.Path) })
	return reversal, nil
}

// Reversal adds whether the file system is mounted.
func (m *mount) Reversal(change resource.Change) (resource.Reversal, error) {
	reversal, err := m.record.Reversal(change)
	back := m.of.schema.WithoutProperties(m.decl.Resource)
	if m.decl.Has("target") {
		back.Set("target", m.decl.Value("target"))
	}
	unmounts := m.active && (change.To == resource.Absent || change.To == unmounted)
	switch {
	case m.active && (change.Property == "device" || change.Property == "fstype"):
		reversal.Lost = "its line is put back, but what is mounted there now stays mounted"
	case change.Property != "ensure":
	case unmounts && !m.Exists():
		reversal.Lost = "no line said what was mounted there"
	case unmounts:
		back.Params = slices.Insert(back.Params, 0, catalog.Param{Name: "ensure", Value: value.Value(mounted)})
		reversal.Back, reversal.BackLast = []*catalog.Resource{back}, true
	case !m.active && change.To == mounted:
		back.Set("ensure", unmounted)
		reversal.Back = []*catalog.Resource{back}
	}
	return reversal, err
}
