package explain

import (
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/hiera"
	"bunraku/internal/review"
	"bunraku/internal/value"
)

// Parameter is one value and where it came from. Origin is "" for one that is not set.
type Parameter struct {
	Name   string        `json:"name"`
	Value  review.Shown  `json:"value"`
	Origin review.Origin `json:"origin,omitempty"`
	review.Place
	// Lookups are the automatic one, if there was one, and those on the line that sets the value.
	Lookups []Lookup `json:"lookups,omitempty"`
}

// Lookup is one key's way through Hiera.
type Lookup struct {
	Key       string  `json:"key"`
	Automatic bool    `json:"automatic"`
	Merge     string  `json:"merge"`
	Levels    []Level `json:"levels"`
}

// Level is one location of a hierarchy.
type Level struct {
	Layer   string        `json:"layer"`
	Name    string        `json:"name"`
	Outcome hiera.Outcome `json:"outcome"`
	review.Place
	Value *review.Shown `json:"value,omitempty"`
}

// searched is a lookup with its levels, before any is redacted.
type searched struct {
	*hiera.Lookup
	levels []hiera.Level
}

func (e *explainer) parameters() ([]Parameter, error) {
	chosen, err := e.chosen()
	if err != nil {
		return nil, err
	}
	searches := make([][]searched, len(chosen))
	for i, p := range chosen {
		for _, l := range e.lookupsOf(p) {
			searches[i] = append(searches[i], searched{l, l.Levels()})
		}
		searches[i] = append(searches[i], e.outranked(p)...)
	}
	e.secrets.Add(value.Strings(e.compiled.Record.Secrets)) // the levels that lost have only now been decrypted
	params := make([]Parameter, len(chosen))
	for i, p := range chosen {
		secret := e.secrets.HidesParameter(e.resource, p.Name)
		shown, hidden := e.secrets.Redact(p.Value, secret)
		if params[i] = (Parameter{Name: p.Name, Value: review.Shown{Value: shown}}); p.Value != value.Undef {
			params[i].Origin, params[i].Place = e.links.Origin(e.resource.Ref(), p), e.place(p.Pos)
		}
		// A level holds the plain text that convert_to or the code makes Sensitive.
		secret = secret || value.HasSensitive(p.Value) || len(hidden) > 0 && p.Value.Kind() != value.KindHash
		for _, s := range searches[i] {
			params[i].Lookups = append(params[i].Lookups, e.lookup(s, secret))
		}
	}
	return params, nil
}

// chosen returns the parameters to explain. One that is asked for and not set has the value undef.
func (e *explainer) chosen() ([]catalog.Param, error) {
	if e.Parameter == "" {
		return e.resource.Params, nil
	}
	if p := e.resource.Param(e.Parameter); p != nil {
		return []catalog.Param{*p}, nil
	}
	accepted, pos := e.compiled.Session.Trace().Accepted(e.resource.Ref(), e.Parameter)
	if slices.Contains(accepted, e.Parameter) {
		return []catalog.Param{{Name: e.Parameter, Value: value.Undef, Pos: pos}}, nil
	}
	return nil, diag.Errorf(diag.Pos{}, "%s has no parameter '%s'", e.label(e.resource.Ref()), e.Parameter).Suggest(e.Parameter, accepted)
}

func (e *explainer) lookupsOf(p catalog.Param) []*hiera.Lookup {
	automatic := ""
	if e.resource.Type == "Class" {
		automatic = strings.ToLower(e.resource.Title) + "::" + p.Name
	}
	var found []*hiera.Lookup
	for _, l := range e.compiled.Record.Lookups {
		if l.Caller.IsZero() && l.Key == automatic || p.Origin != catalog.FromData && e.isWithin(l.Caller, p) {
			found = append(found, l)
		}
	}
	// A line that runs many times, in a loop or a defined type, may have looked up other resources' keys.
	for _, l := range found {
		if !l.Caller.IsZero() && slices.ContainsFunc(found, func(other *hiera.Lookup) bool { return other.Caller == l.Caller && other.Key != l.Key }) {
			return slices.DeleteFunc(found, func(l *hiera.Lookup) bool { return !l.Caller.IsZero() })
		}
	}
	return slices.CompactFunc(found, func(a, b *hiera.Lookup) bool { return a.Caller == b.Caller && a.Key == b.Key })
}

// outranked makes the lookup that a class's declaration spared it, to show the data that has no effect.
func (e *explainer) outranked(p catalog.Param) []searched {
	trace, record := e.compiled.Session.Trace(), e.compiled.Record
	scope := trace.ClassScope(e.resource.Ref())
	if _, pos := trace.Accepted(e.resource.Ref(), p.Name); scope == nil || pos.IsZero() || p.Origin != catalog.FromDeclaration || p.Value == value.Undef {
		return nil
	}
	known := len(record.Lookups)
	// The levels show whatever is found, or cannot be read.
	_, _, _ = e.repo.Site.Hiera.Parameter(scope, strings.ToLower(e.resource.Title)+"::"+p.Name)
	if len(record.Lookups) == known {
		return nil
	}
	s := searched{record.Lookups[known], record.Lookups[known].Levels()}
	for i := range s.levels {
		if s.levels[i].Value != nil {
			s.levels[i].Outcome = hiera.Lost
		}
	}
	return []searched{s}
}

// isWithin reports whether a call is on a parameter's line, after its name and before the next one's.
func (e *explainer) isWithin(call diag.Pos, p catalog.Param) bool {
	follows := func(a, b diag.Pos) bool { return a.File() == b.File() && a.Line == b.Line && a.Column > b.Column }
	return follows(call, p.Pos) && !slices.ContainsFunc(e.resource.Params, func(other catalog.Param) bool {
		return follows(other.Pos, p.Pos) && follows(call, other.Pos)
	})
}

func (e *explainer) lookup(s searched, secret bool) Lookup {
	out := Lookup{Key: s.Key, Automatic: s.Caller.IsZero(), Merge: s.Merge, Levels: []Level{}}
	for _, level := range s.levels {
		each := Level{Layer: level.Layer, Name: level.Name, Outcome: level.Outcome, Place: e.place(level.Pos)}
		if level.Value != nil {
			shown, _ := e.secrets.Redact(level.Value, secret || value.IsSecretName(s.Key))
			each.Value = &review.Shown{Value: shown}
		}
		out.Levels = append(out.Levels, each)
	}
	return out
}
