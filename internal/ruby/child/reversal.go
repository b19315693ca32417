package child

import (
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Reversal implements resource.Reversible, by declaring the values that the
// resource has. The first change declares them all, lest a default takes the place of one.
func (s *state) Reversal(change resource.Change) (resource.Reversal, error) {
	schema := s.owner.schema
	if schema.Attribute("ensure") == nil && s.CanRefresh() {
		return resource.Reversal{Lost: "its type does something, as exec does, and has no state to set back"}, nil
	}
	back := schema.WithoutProperties(s.decl)
	reversal := resource.Reversal{Back: []*catalog.Resource{back}, Cached: true}
	if change.Property == "ensure" && !s.exists {
		back.Set("ensure", resource.Absent)
		reversal.Destroys = true
		return reversal, nil
	}
	if change.Sensitive || change.ValuesAreRedacted || s.exactValue(change.Property) == nil {
		return resource.Reversal{Lost: "the old value of " + change.Property + " is a secret, or is none that can be declared"}, nil
	}
	if s.recorded {
		return resource.Reversal{Cached: true}, nil
	}
	s.recorded = true
	removes := change.Property == "ensure" && change.To == resource.Absent
	for _, a := range schema.Attributes {
		if a.Role != resource.Property || !removes && !slices.Contains(s.managed, a.Name) {
			continue
		}
		v := s.exactValue(a.Name)
		if v != nil {
			back.Set(a.Name, v)
		}
	}
	if removes {
		reversal.Lost = "it is made again from its properties, without anything else that it held"
	}
	return reversal, nil
}

// exactValue returns a property's value, or nil if it has none or its type hides it from the log.
func (s *state) exactValue(property string) value.Value {
	declared, _ := s.decl.Get(property)
	v, err := s.Current(property)
	if err != nil || v == value.Undef || v == resource.Absent || value.HasSensitive(v) || value.HasSensitive(declared) {
		return nil
	}
	shown := s.Show(property, v)
	text, isText := v.(value.String)
	disguised := isText && !strings.Contains(shown, string(text)) && !strings.Contains(shown, value.Inspect(v))
	if disguised || strings.Contains(strings.ToLower(shown), "redacted") {
		return nil
	}
	return v
}
