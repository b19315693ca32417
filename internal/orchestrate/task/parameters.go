package task

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
	"bunraku/internal/value/json"
)

// Parameter is one parameter of a task.
type Parameter struct {
	Name string `json:"-"`
	// Type is in Puppet's syntax.
	Type        string `json:"type"`
	Description string `json:"description"`
	Sensitive   bool   `json:"sensitive"`
	// Default is undef if there is none. That of a sensitive parameter is a Sensitive.
	Default value.Value `json:"-"`
}

func (t *Task) readParameters() error {
	declared, _ := t.Raw.Field("parameters")
	if declared == value.Undef {
		return nil
	}
	byName, isObject := declared.(*value.Hash)
	if !isObject {
		return errors.New("parameters must be an object")
	}
	t.Parameters = []Parameter{}
	for name, written := range byName.All() {
		p := Parameter{Name: name.String()}
		if !isName(p.Name) {
			return fmt.Errorf("the name of the parameter %q must be lower-case letters, digits and underscores", p.Name)
		}
		if err := decode(written, &p); err != nil {
			return fmt.Errorf("the parameter %s: %w", p.Name, err)
		}
		p.Type = cmp.Or(p.Type, "Data")
		details, _ := written.(*value.Hash)
		p.Default, _ = details.Field("default")
		if p.Sensitive && p.Default != value.Undef {
			p.Default = value.NewSensitive(p.Default)
			details.SetField("default", p.Default)
		}
		t.Parameters = append(t.Parameters, p)
	}
	return nil
}

// Arguments are what a task is given, before they are checked.
type Arguments struct {
	// Values are taken as they are.
	Values *value.Hash
	// Words are NAME=VALUE. A value is JSON if it parses and then fits its type, and else a string.
	Words []string
}

// Bind returns the parameters for a run: the arguments and the defaults, all of their declared
// types. The value of a sensitive parameter is a Sensitive. Aliases finds modules' data types.
func (t *Task) Bind(given Arguments, aliases datatype.Resolver) (*value.Hash, error) {
	types := map[string]*datatype.Type{}
	for _, p := range t.Parameters {
		parsed, err := datatype.Parse(p.Type, aliases)
		if err != nil {
			return nil, fmt.Errorf("the task %s: the type of its parameter %s: %w", t.Name, p.Name, err)
		}
		types[p.Name] = parsed
	}
	bound := given.Values.Clone()
	for i, word := range given.Words {
		name, text, hasValue := strings.Cut(word, "=")
		if !hasValue || name == "" {
			// It is not quoted, since it may be the rest of a password that had a blank.
			return nil, fmt.Errorf("a parameter must be written NAME=VALUE, and number %d is not", i+1)
		}
		bound.SetField(name, readWord(text, types[name]))
	}
	for name := range bound.All() {
		if t.Parameters != nil && types[name.String()] == nil {
			return nil, t.unknownParameter(name.String())
		}
	}
	var faults []error
	for _, p := range t.Parameters {
		faults = append(faults, p.bind(bound, types[p.Name]))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, fmt.Errorf("the task %s: %w", t.Name, err)
	}
	return bound, nil
}

func (t *Task) unknownParameter(name string) error {
	var names []string
	for _, p := range t.Parameters {
		names = append(names, p.Name)
	}
	return diag.Errorf(diag.Pos{}, "the task %s has no parameter named '%s'", t.Name, name).Suggest(name, names)
}

// readWord takes a nil type for one that anything fits.
func readWord(text string, t *datatype.Type) value.Value {
	parsed, err := json.Reader{NoComments: true}.Parse(&diag.Source{Text: text})
	if err != nil {
		return value.String(text)
	}
	if t == nil {
		return parsed
	}
	fits, _ := datatype.Instance(t, parsed) // The check that follows meets any error again.
	if !fits {
		return value.String(text)
	}
	return parsed
}

func (p Parameter) bind(bound *value.Hash, t *datatype.Type) error {
	v, given := bound.Field(p.Name)
	if v == value.Undef {
		v, _ = value.Reveal(p.Default)
	}
	fits, err := datatype.Instance(t, v)
	switch {
	case err != nil && !p.Sensitive:
		return fmt.Errorf("parameter '%s': %w", p.Name, err)
	case !fits && v == value.Undef:
		return fmt.Errorf("parameter '%s' needs a value, of the type %s", p.Name, p.Type)
	case !fits && p.Sensitive:
		return fmt.Errorf("parameter '%s' expects a value of the type %s", p.Name, p.Type)
	case !fits:
		return fmt.Errorf("parameter '%s' %s", p.Name, strings.TrimSpace(strings.Join(datatype.Mismatches(t, v), ", and")))
	case v != value.Undef && p.Sensitive:
		bound.SetField(p.Name, value.NewSensitive(v))
	case v != value.Undef || given:
		bound.SetField(p.Name, v)
	}
	return nil
}

// IsRequired reports whether a run must give the parameter.
func (p Parameter) IsRequired(aliases datatype.Resolver) bool {
	t, err := datatype.Parse(p.Type, aliases)
	if err != nil {
		return true
	}
	optional, _ := datatype.Instance(t, value.Undef)
	return !optional && p.Default == value.Undef
}

// Secrets returns the strings inside the sensitive values of some parameters.
func Secrets(parameters *value.Hash) []string { return appendSecrets(nil, parameters, false) }

func appendSecrets(texts []string, v value.Value, isSecret bool) []string {
	for _, leaf := range value.Flatten(v) {
		switch leaf := leaf.(type) {
		case *value.Sensitive:
			texts = appendSecrets(texts, leaf.Unwrap(), true)
		case *value.Hash:
			texts = appendSecrets(texts, leaf.Values(), isSecret)
		case value.String, value.Int:
			if isSecret {
				texts = append(texts, leaf.String())
			}
		}
	}
	return texts
}
