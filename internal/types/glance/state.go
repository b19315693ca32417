package glance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// state is a declaration beside its image, whose Hash is nil if there is none.
type state struct {
	*declared
	image image
	// patch sends every change at once, for whichever property is applied first.
	patch func() error
}

func (d *declared) Read() (resource.State, error) {
	found, err := d.cloud.find(d.String("name"), d.String("id"))
	s := &state{declared: d, image: found}
	s.patch = sync.OnceValue(s.sendChanges)
	return s, err
}

func (s *state) Exists() bool { return s.image.Hash != nil }

// apiField returns the field of an image that holds a property.
func apiField(property string) string {
	if field, renamed := map[string]string{"is_public": "visibility", "project_id": "owner", "image_tag": "tags"}[property]; renamed {
		return field
	}
	return property
}

func (s *state) Current(property string) (value.Value, error) {
	v, _ := s.image.Field(apiField(property))
	switch {
	case !s.Exists():
		return resource.Absent, nil
	case property == "ensure" && s.image.hasData():
		return value.String("present"), nil
	case property == "ensure":
		return value.String(s.image.text("status")), nil
	case property == "is_public":
		return value.Bool(v.String() == "public"), nil
	case property == "properties":
		free := value.NewHash(0)
		for key, v := range s.image.All() {
			if !isCoreField(key.String()) && !strings.HasPrefix(key.String(), "owner_specified.openstack.") {
				free.Set(key, v)
			}
		}
		return free, nil
	case v == value.Undef:
		return resource.Absent, nil
	}
	return v, nil
}

// wanted returns a property's value in the form of Current.
func (s *state) wanted(property string) value.Value {
	switch property {
	case "is_public":
		return value.Bool(s.Bool(property))
	case "min_ram", "min_disk":
		n, _ := s.Int(property)
		return value.Int(n)
	case "properties":
		return s.properties
	case "image_tag":
		held, _ := s.image.Field("tags")
		tags, _ := held.(value.Array)
		for _, tag := range s.Strings(property) {
			if !slices.Contains(tags, value.Value(value.String(tag))) {
				tags = append(slices.Clip(tags), value.String(tag))
			}
		}
		return tags
	}
	return value.String(s.String(property))
}

func (s *state) Compare(property string) (*resource.Change, error) {
	current, err := s.Current(property)
	wanted := s.wanted(property)
	if property == "properties" {
		current, wanted = s.differingProperties()
	}
	// The default visibility is for a new image. One that someone keeps private is not published unasked.
	isLeftOpen := property == "is_public" && !s.Has(property) && s.Exists()
	if err != nil || isLeftOpen || value.Equal(current, wanted) {
		return nil, err
	}
	change := &resource.Change{Property: property, From: current, To: wanted}
	switch {
	case property == "properties":
		change.FromText, change.ToText = value.Inspect(current), value.Inspect(wanted)
	case property == "ensure" && s.Exists() && wanted != resource.Absent:
		change.Message = "completed the image, which was left " + current.String()
	}
	return change, nil
}

// differingProperties returns the declared properties that differ, as they are and as they should be.
func (s *state) differingProperties() (current, wanted *value.Hash) {
	current, wanted = value.NewHash(0), value.NewHash(0)
	for key, want := range s.properties.All() {
		if got, has := s.image.Get(key); got != want {
			if wanted.Set(key, want); has {
				current.Set(key, got)
			}
		}
	}
	return current, wanted
}

// frozen says why a property cannot change, or is nil.
func (s *state) frozen(property string) error {
	switch {
	case !s.Exists():
	case property == "id":
		return fmt.Errorf("the id of an image cannot change; remove the image to make it anew")
	case strings.HasSuffix(property, "_format") && s.image.hasData():
		return fmt.Errorf("Glance does not change the %s of an image that has data; remove the image to make it anew", property)
	}
	return nil
}

func (s *state) Apply(change resource.Change) error {
	switch {
	case change.Property != "ensure":
		if err := s.frozen(change.Property); err != nil {
			return err
		}
		return s.patch()
	case change.To == resource.Absent:
		return s.remove(s.cloud.run.Context)
	}
	if err := s.create(); err != nil {
		// Glance quotes an address that it refuses, and an address may hold a password.
		return fmt.Errorf("%s", value.SecretsOf(s.secretAddresses()...).Scrub(err.Error()))
	}
	return nil
}

// changedFields returns the API's fields that differ and can change, with their new values.
func (s *state) changedFields() *value.Hash {
	fields := value.NewHash(0)
	for _, property := range s.Managed() {
		change, _ := s.Compare(property)
		switch {
		case change == nil || property == "ensure" || s.frozen(property) != nil:
		case property == "properties":
			fields = fields.Merge(change.To.(*value.Hash))
		case property == "is_public" && value.Truthy(change.To):
			fields.SetField("visibility", value.String("public"))
		case property == "is_public":
			fields.SetField("visibility", value.String("private"))
		default:
			fields.SetField(apiField(property), change.To)
		}
	}
	return fields
}

func (s *state) sendChanges() error {
	var operations value.Array
	for field, v := range s.changedFields().All() {
		operations = append(operations, addition(strings.NewReplacer("~", "~0", "/", "~1").Replace(field.String()), v))
	}
	return s.sendPatch(operations...)
}

// addition uses "add", which also overwrites, where "replace" would fail on a new key.
func addition(path string, v value.Value) value.Value {
	return value.NewHash(3).SetField("op", value.String("add")).SetField("path", value.String("/"+path)).SetField("value", v)
}

func (s *state) sendPatch(operations ...value.Value) error {
	if len(operations) == 0 {
		return nil
	}
	_, err := s.cloud.session.call(s.cloud.run.Context, http.MethodPatch, s.url(), value.Array(operations))
	return err
}

func (s *state) url() string { return s.cloud.session.imageURL(s.image.text("id")) }
