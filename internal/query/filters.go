package query

import (
	"strings"

	"bunraku/internal/value"
)

// HasFact reads NAME=VALUE. That has no types, so 12 matches both the number and the text.
func HasFact(text string) (Condition, error) {
	name, wanted, hasValue := strings.Cut(text, "=")
	field, err := ParseField("facts." + strings.TrimPrefix(strings.TrimSpace(name), "facts."))
	if err != nil || !hasValue || strings.ContainsAny(name, "!<>~") || strings.HasPrefix(wanted, "=") {
		return nil, Errorf(0, "a fact is chosen as NAME=VALUE, not %q; for other comparisons, use a query", text)
	}
	field.Form = FactForm
	values := value.Array{value.String(wanted)}
	typed, err := Decode(value.String(wanted))
	if err == nil {
		values = append(values, typed)
	}
	return InList{Field: field, Values: values}, nil
}

// HasResource reads TYPE[TITLE] or TYPE, with a type's or class's name in any case. What a node only exports, it does not have.
func HasResource(reference string) Condition {
	typeName, title, hasTitle := strings.Cut(reference, "[")
	title = strings.TrimSuffix(title, "]")
	if len(title) > 1 && strings.Contains(`'"`, title[:1]) && title[0] == title[len(title)-1] {
		title = title[1 : len(title)-1]
	}
	ref := value.NewRef(typeName, title)
	q := From("resources").Restrict(Is("type", ref.Type), Compare{Operator: Equal, Field: Named("exported"), Value: value.Bool(false)})
	if hasTitle {
		q.Restrict(Is("title", ref.Title))
	}
	return Related{Query: q}
}
