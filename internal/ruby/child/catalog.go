package child

import (
	"errors"
	"fmt"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// runState numbers the run's resources for Ruby.
type runState struct {
	*resource.Run
	members []*runResource
	ids     map[*catalog.Resource]int
	// listedPending says that the last list had a resource which will be declared again.
	listedPending bool
}

// runResource is a resource of the run. Only one of a Ruby type has a ctx.
type runResource struct {
	resource.Entry
	ctx resource.Context
}

var errNoRun = errors.New("the catalog is not being applied")

// touch comes before every call, since a plugin may change the machine at any step.
func (s *runState) touch() {
	if s.Touched != nil {
		s.Touched()
	}
}

func (s *runState) add(entry resource.Entry) int {
	s.ids[entry.Decl] = len(s.members)
	s.members = append(s.members, &runResource{Entry: entry})
	return len(s.members) - 1
}

func (s *runState) number(entry resource.Entry) value.Int {
	if in, ours := entry.Instance.(*instance); ours {
		return in.id
	}
	id, known := s.ids[entry.Decl]
	if !known {
		id = s.add(entry)
	}
	return value.Int(id)
}

// introduce returns a resource's number and, if it is pending, the attributes that wait for its turn.
func (s *runState) introduce(entry resource.Entry) value.Value {
	if !entry.Pending {
		return s.number(entry)
	}
	return value.Array{s.number(entry), value.Strings(entry.Waiting)}
}

// resolve returns an attribute of a pending resource, whose Deferred values are resolved now.
func (s *runState) resolve(m *runResource, attribute string) (value.Value, error) {
	running, can := s.Catalog.(resource.RunningCatalog)
	if !can {
		return nil, errNoRun
	}
	entry, err := running.Resolve(m.Decl.Ref())
	if err != nil {
		return nil, err
	}
	v, _ := entry.Decl.Get(attribute)
	return v, nil
}

func (r *Runtime) member(id int) (*runResource, error) {
	if r.run == nil || id < 0 || id >= len(r.run.members) {
		return nil, errNoRun
	}
	return r.run.members[id], nil
}

func (r *Runtime) answerRun(question string, args arguments) (value.Value, error) {
	if r.run == nil {
		return nil, errNoRun
	}
	switch question {
	case "find":
		if entry, found := r.run.Catalog.Find(value.NewRef(args.text(0), args.text(1))); found {
			return r.run.introduce(entry), nil
		}
		return value.Undef, nil
	case "list":
		return r.run.list(args.number(0)), nil
	case "save":
		return r.save(declaration(args.text(0), args.text(1), asHash(args.at(2))))
	case "halt":
		if running, can := r.run.Catalog.(resource.RunningCatalog); can {
			running.Halt()
		}
		return value.Undef, nil
	}
	m, err := r.member(args.number(0))
	switch {
	case err != nil:
		return nil, err
	case question == "describe":
		return m.describe(), nil
	case question == "resolve":
		return r.run.resolve(m, args.text(1))
	case question == "place":
		return r.run.place(m), nil
	case question == "survey" && m.Instance != nil:
		return survey(m.Instance, args.list(1).texts())
	case question == "survey":
		return value.Array{value.NewHash(0), value.Array{}}, nil
	case question == "amend":
		return value.Undef, m.amend(args.text(1), args.at(2))
	}
	return nil, unknownRequest(question)
}

// list returns undef if Ruby has all already, as resources are only ever added.
func (s *runState) list(known int) value.Value {
	entries := s.Catalog.OfType("")
	if len(entries) == known && !s.listedPending {
		return value.Undef
	}
	ids := make(value.Array, len(entries))
	s.listedPending = false
	for i, entry := range entries {
		ids[i] = s.introduce(entry)
		s.listedPending = s.listedPending || entry.Pending
	}
	return ids
}

// place returns a member's path and the number of its container, or undef for what is not known yet.
func (s *runState) place(m *runResource) value.Value {
	answer := value.Array{value.Undef, value.Undef}
	if running, can := s.Catalog.(resource.RunningCatalog); can {
		path, container := running.Place(m.Decl.Ref())
		if path != "" {
			answer[0] = value.String(path)
		}
		if container.Decl != nil {
			answer[1] = s.number(container)
		}
	}
	return answer
}

func (m *runResource) describe() *value.Hash {
	return describe(m.Decl).SetField("kind", value.String(m.kind()))
}

func (m *runResource) kind() string {
	switch {
	case m.ctx != nil:
		return "ruby"
	case m.Instance == nil && m.Pending && m.Decl.Kind == catalog.KindPrimitive:
		return "undeclared"
	case m.Instance == nil:
		return "container"
	}
	return "native"
}

func (m *runResource) amend(attribute string, v value.Value) error {
	amender, can := m.Instance.(resource.Amender)
	if !can {
		return fmt.Errorf("bunraku's plugin API cannot set '%s' on %s during the run", attribute, m.Decl.Ref().Label())
	}
	return amender.Amend(attribute, v)
}

// describe is what Resource.from_engine reads.
func describe(decl *catalog.Resource) *value.Hash {
	described := value.NewHash(8).
		SetField("type", value.String(decl.Type)).SetField("title", value.String(decl.Title)).
		SetField("parameters", parameters(decl)).SetField("tags", value.Strings(decl.Tags)).
		SetField("exported", value.Bool(decl.Exported))
	if decl.Pos.File() != "" {
		described.SetField("file", value.String(decl.Pos.File()))
	}
	if decl.Pos.Line > 0 {
		described.SetField("line", value.Int(decl.Pos.Line))
	}
	return described
}

// offered returns the declaration that RunCatalog.offer describes.
func (s *runState) offered(offer value.Value) *catalog.Resource {
	if id, known := field(offer, "id").(value.Int); known {
		return s.members[id].Decl
	}
	decl := declaration(field(offer, "type").String(), field(offer, "title").String(), asHash(field(offer, "parameters")))
	decl.Tags = asList(field(offer, "tags")).texts()
	return decl
}

func declaration(typeName, title string, params *value.Hash) *catalog.Resource {
	decl := &catalog.Resource{Type: value.TypeName(typeName), Title: title, Kind: catalog.KindPrimitive}
	for name, v := range params.All() {
		if v != value.Undef {
			decl.Set(name.String(), v)
		}
	}
	return decl
}
