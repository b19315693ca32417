package inifile

import (
	"errors"
	"path"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// widestIndent bounds indent_width.
const widestIndent = 1 << 16

type iniSetting struct {
	entry
	// sectionOnly says that no setting was named.
	sectionOnly, createSection, refreshOnly bool
}

func declareSetting(d *resource.Declaration, e entry) resource.Instance {
	s := &iniSetting{
		entry: e, sectionOnly: !d.Has("setting"),
		createSection: d.Bool("force_new_section_creation"), refreshOnly: d.Bool("refreshonly"),
	}
	s.layout.indent, s.value = d.String("indent_char"), strings.Trim(s.value, space+"\x00")
	width, hasWidth := d.Int("indent_width")
	if width < 0 || width > widestIndent {
		d.Fail("indent_width", "expected a width from 0 to %d, got %d", widestIndent, width)
	} else if hasWidth {
		s.layout.width = new(int(width))
	}
	if s.setting != strings.Trim(s.setting, space) {
		d.Fail("setting", "a setting's name cannot begin or end with white space")
	}
	if s.sectionOnly && !s.release.SectionNeedsForce {
		s.createSection = true
	}
	if s.refusal == nil && s.setting == "" && (!s.sectionOnly || s.managesValue) {
		s.refusal = errors.New("setting must give the name of the setting; the title does not")
	}
	return s
}

func (s *iniSetting) AutoRelations() ([]resource.Relation, error) {
	return []resource.Relation{{Kind: resource.Require, Target: value.Ref{Type: "File", Title: path.Dir(s.path)}}}, nil
}

func (s *iniSetting) Probe() bool {
	doc, ok := s.loadAhead()
	return ok && s.isInSync(doc)
}

func (s *iniSetting) isInSync(doc *document) bool { return resource.InSync(s.state(doc), nil) }

func (s *iniSetting) Read() (resource.State, error) {
	doc, err := s.load(s.isInSync)
	if err != nil {
		return nil, err
	}
	return s.state(doc), nil
}

func (s *iniSetting) state(doc *document) *settingState {
	hasSection := doc.hasSection(s.section)
	state := &settingState{iniSetting: s, doc: doc, exists: hasSection, wantsPresent: s.present && (hasSection || s.createSection)}
	if !s.sectionOnly {
		state.current = doc.last(s.section, s.entry.setting)
		state.exists = state.current != nil
	}
	return state
}

func (s *iniSetting) Refresh() error {
	if !s.refreshOnly {
		return nil
	}
	// Its turn compares nothing, so only a fresh reading tells what to do.
	doc, err := s.load(func(*document) bool { return false })
	if err != nil {
		return err
	}
	state := s.state(doc)
	if state.exists == state.wantsPresent && !state.valueDiffers() {
		return nil
	}
	return state.Apply(resource.Change{})
}

type settingState struct {
	*iniSetting
	doc                  *document
	current              *occurrence
	exists, wantsPresent bool
}

func (s *settingState) Exists() bool { return s.exists }

func (s *settingState) Current(property string) (value.Value, error) {
	if property == "value" && s.current != nil {
		return value.String(s.currentValue()), nil
	}
	return provider.Presence(s.exists), nil
}

// currentValue leaves out the lines that may be other settings, which may be secret.
func (s *settingState) currentValue() string {
	if s.current.doubtful {
		return s.current.value
	}
	return s.doc.text(s.current)
}

func (s *settingState) valueDiffers() bool {
	return s.managesValue && s.current != nil && !s.doc.holds(s.current, s.value)
}

func (s *settingState) Compare(property string) (*resource.Change, error) {
	switch {
	case s.refreshOnly:
		return nil, nil
	case property == "ensure":
		return provider.EnsureChange("ini_setting", provider.Presence(s.exists), provider.Presence(s.wantsPresent)), nil
	case s.valueDiffers():
		return s.valueChange(s.currentValue()), nil
	}
	return nil, nil
}

func (s *settingState) Apply(resource.Change) error {
	doc, name := s.doc, s.entry.setting
	switch {
	case s.sectionOnly && s.wantsPresent:
		return s.save(doc.withSection(s.section))
	case s.sectionOnly:
		return s.save(doc.withoutSection(s.section))
	case s.wantsPresent:
		return s.save(doc.withValue(s.layout, s.section, name, s.value, inLastSection(doc.find(s.section, name))))
	}
	return s.save(doc.without(s.release, doc.find(s.section, name)))
}
