package child

import (
	"errors"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// instance is one resource of a Ruby type. Ruby keeps the object, and each
// step of the harness is one call.
type instance struct {
	owner        *Type
	ctx          resource.Context
	decl         *catalog.Resource
	id           value.Int
	name, title  string
	key          []string
	abilities    []string
	prefetchedBy string
	// readBy is the child that holds what was last read, and what was changed since.
	readBy *child
	// provider is the one that providerIn has found suitable. As for native types, that answer stands.
	provider   string
	providerIn *child
	early      *earlyAnswer
}

func (in *instance) call(operation string, args ...value.Value) (value.Value, error) {
	t := in.owner
	keepsQuiet := operation == "read" || t.isUndisturbed() && slices.Contains(lookingSteps, operation)
	result, err := t.runtime.call(t.plugin, nil, "resources."+operation, append(value.Array{in.id}, args...)...)
	if keepsQuiet && err == nil {
		t.quietAt = t.epoch()
	}
	return result, err
}

// lookingSteps only look at what was read.
var lookingSteps = []string{"count_in_sync", "difference", "current", "show"}

// callAfterRead is call for a step that builds on Read.
func (in *instance) callAfterRead(operation string, args ...value.Value) (value.Value, error) {
	if in.readBy != in.owner.runtime.child {
		return nil, errors.New("Ruby ended after this resource was read")
	}
	return in.call(operation, args...)
}

func (in *instance) Name() string     { return in.name }
func (in *instance) Title() string    { return in.title }
func (in *instance) Key() []string    { return in.key }
func (in *instance) CanRefresh() bool { return slices.Contains(in.abilities, "refresh") }

func (in *instance) Refresh() error {
	_, err := in.call("perform", value.String("refresh"))
	return err
}

func (in *instance) Flush() error {
	_, err := in.callAfterRead("perform", value.String("flush"))
	return err
}

func (in *instance) CheckCatalog() error {
	if !slices.Contains(in.abilities, "check") {
		return nil
	}
	_, err := in.call("check")
	return err
}

func (in *instance) Amend(attribute string, v value.Value) error {
	_, err := in.call("amend", value.String(attribute), v)
	return err
}

func (in *instance) knowsProvider() bool {
	return in.providerIn != nil && in.providerIn == in.owner.runtime.child
}

func (in *instance) Provider() (string, error) {
	if in.knowsProvider() {
		return in.provider, nil
	}
	answer, err := in.ask(resource.WhichProvider)
	if err != nil {
		return "", err
	}
	name, suitable := asList(answer).text(0), asList(answer).flag(1)
	if !suitable {
		return "", &resource.UnsuitableError{Type: in.owner.schema.Name, Provider: name}
	}
	in.provider, in.providerIn = name, in.owner.runtime.child
	return name, nil
}

func (in *instance) AutoRelations() ([]resource.Relation, error) {
	answer, err := in.ask(resource.WhichRelations)
	var relations []resource.Relation
	for i, kind := range []resource.RelationKind{resource.Require, resource.Before, resource.Subscribe, resource.Notify} {
		for _, target := range asList(answer).list(i) {
			if ref, ok := target.(value.Ref); ok {
				relations = append(relations, resource.Relation{Kind: kind, Target: ref})
			}
		}
	}
	return relations, err
}

func (in *instance) Generate() ([]resource.Generated, error)     { return in.generate("generate") }
func (in *instance) GenerateLate() ([]resource.Generated, error) { return in.generate("eval_generate") }

func (in *instance) generate(method string) ([]resource.Generated, error) {
	if !slices.Contains(in.abilities, method) {
		return nil, nil
	}
	answer, err := in.call("generate", value.String(method))
	offers := asList(answer)
	made := make([]resource.Generated, len(offers))
	for i, offer := range offers {
		made[i] = resource.Generated{
			Decl:  in.owner.runtime.run.offered(offer),
			Purge: value.Truthy(field(offer, "purge")), First: value.Truthy(field(offer, "first")),
		}
	}
	for i, offer := range offers {
		if parent, has := field(offer, "parent").(value.Int); has {
			made[i].Parent = made[parent].Decl.Ref()
		}
	}
	return made, err
}

func (in *instance) Read() (resource.State, error) {
	if err := in.owner.prefetchOnce(in.prefetchedBy); err != nil {
		return nil, err
	}
	answer, err := in.call("read", value.Bool(in.ctx.Noop()), value.Bool(in.owner.isUndisturbed()))
	if err != nil {
		return nil, err
	}
	in.readBy = in.owner.runtime.child
	return &state{instance: in, exists: asList(answer).flag(0), managed: asList(answer).list(1).texts()}, nil
}

type state struct {
	*instance
	exists  bool
	managed []string
	// outcome is the message of the last change.
	outcome string
	// recorded says that a Reversal has declared all the values.
	recorded bool
	// verdicts holds the comparisons that Ruby has made and Compare has yet to be asked for.
	verdicts map[string]comparison
}

// comparison is the result of comparing one property.
type comparison struct {
	inSync  bool
	failure error
}

func (s *state) Exists() bool      { return s.exists }
func (s *state) Managed() []string { return s.managed }

func (s *state) Current(property string) (value.Value, error) {
	return s.callAfterRead("current", value.String(property))
}

func (s *state) Show(property string, v value.Value) string {
	text, err := s.callAfterRead("show", value.String(property), v)
	if err != nil {
		return value.Redacted
	}
	return text.String()
}

func (s *state) Wanted(property string) string {
	found, err := s.callAfterRead("difference", value.String(property))
	if err != nil || value.Truthy(field(found, "sensitive")) {
		return value.Redacted
	}
	return field(found, "to_text").String()
}

// judge compares a property. The same call goes on to those that would be
// compared next if it is in sync, so each is still compared once and in its order.
func (s *state) judge(property string) comparison {
	known, isKnown := s.verdicts[property]
	if isKnown {
		delete(s.verdicts, property)
		return known
	}
	names := []string{property}
	place := slices.Index(s.managed, property)
	if place >= 0 && s.exists {
		names = s.managed[place:]
	}
	answer, err := s.callAfterRead("count_in_sync", value.Strings(names))
	if err != nil {
		return comparison{failure: err}
	}
	count := asList(answer).number(0)
	s.verdicts = map[string]comparison{}
	for _, name := range names[:count] {
		s.verdicts[name] = comparison{inSync: true}
	}
	if count < len(names) {
		var failure error
		if asList(answer).flag(1) {
			failure = s.owner.runtime.failure(asList(answer).at(1))
		}
		s.verdicts[names[count]] = comparison{failure: failure}
	}
	return s.judge(property)
}

func (s *state) Compare(property string) (*resource.Change, error) {
	judged := s.judge(property)
	if judged.inSync {
		return nil, nil
	}
	failure := judged.failure
	found, err := s.callAfterRead("difference", value.String(property))
	if failure == nil {
		failure = err
	}
	if err != nil {
		return nil, failure
	}
	return &resource.Change{
		Property: property, From: field(found, "from"), To: field(found, "to"),
		FromText: field(found, "from_text").String(), ToText: field(found, "to_text").String(),
		Event:             field(found, "event").String(),
		ValuesAreRedacted: value.Truthy(field(found, "redacted")),
		Sensitive:         value.Truthy(field(found, "sensitive")), SwallowsRefresh: value.Truthy(field(found, "swallows")),
	}, failure
}

func (s *state) Apply(change resource.Change) error {
	message, err := s.callAfterRead("sync", value.String(change.Property))
	if err == nil {
		s.outcome = message.String()
	}
	return err
}

// DescribeOutcome takes the message from Ruby, because modules hide secrets there.
func (s *state) DescribeOutcome(resource.Change) string { return s.outcome }
