package queryapi

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"bunraku/internal/query"
	"bunraku/internal/value"
)

// parameters are those of a URL, which are all Strings, or of a JSON body.
type parameters map[string]value.Value

// The parameters that every query takes. Of these, "origin" only labels a query for PuppetDB's log, and the last is a hint to its planner.
var commonParameters = []string{"query", "limit", "offset", "order_by", "include_total", "pretty", "timeout", "origin", "optimize_drop_unused_joins"}

func readParameters(r Request) (parameters, error) {
	p := parameters{}
	for name := range r.Params {
		p[name] = value.String(r.Params.Get(name))
	}
	if r.Method != http.MethodPost || len(bytes.TrimSpace(r.Body)) == 0 {
		return p, nil
	}
	body, err := query.Decode(value.String(r.Body))
	if err != nil {
		return nil, badRequest(`the body must be a JSON object, such as {"query": "nodes {}"}: %v`, err)
	}
	fields, isObject := body.(*value.Hash)
	if !isObject {
		return nil, badRequest(`the body must be a JSON object, such as {"query": "nodes {}"}`)
	}
	for name, v := range fields.All() {
		p[name.String()] = v
	}
	return p, nil
}

// allow refuses any parameter but the common ones and some others.
func (p parameters) allow(others ...string) error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if !slices.Contains(commonParameters, name) && !slices.Contains(others, name) {
			return badRequest("unsupported query parameter %.100q", name)
		}
	}
	return nil
}

// get returns Undef for a parameter that is absent, null or empty.
func (p parameters) get(name string) value.Value {
	v, given := p[name]
	if !given || v == value.String("") {
		return value.Undef
	}
	return v
}

func (p parameters) has(name string) bool { return p.get(name) != value.Undef }

func (p parameters) flag(name string) bool {
	set, _ := strconv.ParseBool(p.get(name).String()) // PuppetDB takes anything else for false
	return set
}

// integer returns an Int if the parameter is the text of one, and otherwise the parameter as it is.
func (p parameters) integer(name string) value.Value {
	n, err := strconv.ParseInt(p.get(name).String(), 10, 64)
	if err != nil {
		return p.get(name)
	}
	return value.Int(n)
}

// page lays the parameters of paging over those that the query has.
func (p parameters) page(page *query.Page) error {
	if p.has("limit") {
		if err := page.SetLimit(p.integer("limit"), 0); err != nil {
			return err
		}
	}
	if p.has("offset") {
		if err := page.SetOffset(p.integer("offset"), 0); err != nil {
			return err
		}
	}
	if !p.has("order_by") {
		return nil
	}
	malformed := badRequest(`order_by must be a JSON list, such as [{"field": "certname", "order": "desc"}]`)
	decoded, err := query.Decode(p.get("order_by"))
	keys, isList := decoded.(value.Array)
	if err != nil || !isList {
		return malformed
	}
	page.OrderBy = nil
	for _, key := range keys {
		fields, _ := key.(*value.Hash)
		field, named := fields.Field("field")
		direction, directed := fields.Field("order")
		if !named || fields.Len() > 2 || fields.Len() == 2 && !directed {
			return malformed
		}
		if err := page.AddOrder(field.String(), direction.String()); err != nil {
			return err
		}
	}
	return nil
}
