package query

import (
	"strings"

	"bunraku/internal/value"
)

type astReader struct{ budget }

// clause splits [OPERATOR, OPERAND...]. The operator is empty for anything else.
func clause(v value.Value) (operator string, operands value.Array) {
	items, _ := v.(value.Array)
	if len(items) == 0 {
		return "", nil
	}
	name, _ := items[0].(value.String)
	return string(name), items[1:]
}

// listOf returns an array's items, or any other value as one item.
func listOf(v value.Value) value.Array {
	items, isArray := v.(value.Array)
	if !isArray {
		return value.Array{v}
	}
	return items
}

func (r *astReader) from(v value.Value) (*Query, error) {
	operator, operands := clause(v)
	if operator != "from" || len(operands) == 0 {
		return nil, Errorf(0, `an AST must start with "from" and an entity, unlike %s`, show(v))
	}
	q := From(operands[0].String())
	for i, part := range operands[1:] {
		paged, err := r.paging(&q.Page, part)
		switch {
		case paged || part == value.Undef:
		case i == 0:
			err = r.body(q, part)
		default:
			err = Errorf(0, `"from" takes one query, and then only order_by, limit and offset, not %s`, show(part))
		}
		if err != nil {
			return nil, err
		}
	}
	return q, nil
}

// paging reports whether v is a clause of paging, which it then lays over the page.
func (r *astReader) paging(page *Page, v value.Value) (bool, error) {
	operator, operands := clause(v)
	switch {
	case operator != "limit" && operator != "offset" && operator != "order_by":
		return false, nil
	case len(operands) != 1:
		return true, Errorf(0, "%s takes one operand", operator)
	case operator == "limit":
		return true, page.SetLimit(operands[0], 0)
	case operator == "offset":
		return true, page.SetOffset(operands[0], 0)
	}
	for _, key := range listOf(operands[0]) {
		field, rest := clause(listOf(key))
		direction := ""
		if len(rest) > 1 {
			return true, Errorf(0, "order_by takes fields, each alone or with its order, not %s", show(key))
		} else if len(rest) == 1 {
			direction = rest[0].String()
		}
		if err := page.AddOrder(field, direction); err != nil {
			return true, err
		}
	}
	return true, nil
}

// body reads a condition, or an "extract" around one, into q.
func (r *astReader) body(q *Query, v value.Value) (err error) {
	operator, operands := clause(v)
	if operator != "extract" {
		q.Where, err = r.condition(v)
		return err
	}
	if len(operands) == 0 {
		return Errorf(0, "extract needs the fields to extract")
	}
	if q.Columns, err = r.columns(listOf(operands[0])); err != nil {
		return err
	}
	for i, part := range operands[1:] {
		name, groups := clause(part)
		switch {
		case name == "group_by":
			q.GroupBy, err = r.columns(groups)
		case i > 0:
			err = Errorf(0, "extract takes fields, one query and then only group_by, not %s", show(part))
		case part != value.Undef:
			q.Where, err = r.condition(part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *astReader) columns(items value.Array) ([]Column, error) {
	columns := make([]Column, len(items))
	for i, item := range items {
		var err error
		operator, operands := clause(item)
		if operator == "function" && len(operands) > 0 {
			columns[i], err = r.call(operands[0].String(), operands[1:])
		} else {
			columns[i].Field, err = r.field(item)
		}
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (r *astReader) call(function string, arguments value.Array) (call Column, err error) {
	call.Function = function
	if err := checkCall(Name{Text: function}, len(arguments)); err != nil {
		return call, err
	}
	if len(arguments) > 1 {
		call.Format = arguments[1].String()
	}
	if len(arguments) > 0 && arguments[0] != value.String("*") {
		call.Field, err = r.field(arguments[0])
	}
	return call, err
}

func (r *astReader) field(v value.Value) (Field, error) {
	if err := r.addTerm(0); err != nil {
		return Field{}, err
	}
	if text, isText := v.(value.String); isText {
		return ParseField(string(text))
	}
	kind, operands := clause(v)
	switch {
	case kind == "fact" && len(operands) == 1:
		field, err := ParseField("facts." + operands[0].String())
		field.Form = FactForm
		return field, err
	case kind == "parameter" && len(operands) == 1:
		return Parameter(operands[0].String()), nil
	}
	return Field{}, Errorf(0, "%s is not a field", show(v))
}

// Parameter returns the field ["parameter", NAME].
func Parameter(name string) Field {
	return Field{Name: Name{Text: "parameters." + name}, Root: "parameters", Path: []Step{{Key: name}}, Form: ParameterForm}
}

func (r *astReader) condition(v value.Value) (Condition, error) {
	if err := r.descend(0); err != nil {
		return nil, err
	}
	defer r.ascend()
	operator, operands := clause(v)
	switch operator {
	case "and", "or", "not":
		return r.logic(operator, operands)
	case "subquery":
		if len(operands) != 1 && len(operands) != 2 {
			return nil, Errorf(0, "subquery takes an entity and a query")
		}
		q, err := r.subquery(append(value.Array{value.String("from")}, operands...))
		return Related{q}, err
	case "in", "null?", "=", "<", "<=", ">", ">=", "~", "~>":
		if len(operands) != 2 {
			return nil, Errorf(0, "%s takes 2 operands, not %d", operator, len(operands))
		}
		if operator == "in" {
			return r.membership(operands[0], operands[1])
		}
		return r.test(operator, operands[0], operands[1])
	case "":
		return nil, Errorf(0, "a condition is an array that starts with an operator, unlike %s", show(v))
	}
	return nil, Errorf(0, "the operator %.100q is unknown, or cannot stand here", operator)
}

func (r *astReader) logic(operator string, operands value.Array) (Condition, error) {
	if operator == "not" && len(operands) != 1 {
		return nil, Errorf(0, "not takes one operand, not %d", len(operands))
	} else if len(operands) == 0 {
		return nil, Errorf(0, "%s needs at least one operand", operator)
	}
	conditions := make([]Condition, len(operands))
	for i, operand := range operands {
		var err error
		if conditions[i], err = r.condition(operand); err != nil {
			return nil, err
		}
	}
	switch operator {
	case "and":
		return And(conditions), nil
	case "or":
		return Or(conditions), nil
	}
	return Not{conditions[0]}, nil
}

func (r *astReader) test(operator string, left, right value.Value) (Condition, error) {
	flag, isFlag := right.(value.Bool)
	if operator == "=" && isFlag && value.Equal(left, value.Strings([]string{"node", "active"})) {
		state := "inactive"
		if flag {
			state = "active"
		}
		return Is("node_state", state), r.addTerm(0)
	}
	field, err := r.field(left)
	switch {
	case err != nil:
		return nil, err
	case operator == "=" && right == value.Undef:
		return IsNull{field, true}, nil
	case operator != "null?":
		return Compare{Operator(operator), field, right}, nil
	case !isFlag:
		return nil, Errorf(0, "null? takes true or false, not %s", show(right))
	}
	return IsNull{field, bool(flag)}, nil
}

func (r *astReader) membership(left, right value.Value) (Condition, error) {
	written := listOf(left)
	kind, _ := clause(left)
	if kind == "fact" || kind == "parameter" {
		written = value.Array{left}
	}
	fields := make([]Field, len(written))
	for i, item := range written {
		var err error
		if fields[i], err = r.field(item); err != nil {
			return nil, err
		}
	}
	operator, operands := clause(right)
	if operator != "array" {
		q, err := r.subquery(selectAsFrom(right))
		return InQuery{fields, q}, err
	}
	if len(fields) != 1 || len(operands) != 1 || operands[0].Kind() != value.KindArray {
		return nil, Errorf(0, `in takes one field before ["array", [VALUE...]]`)
	}
	return InList{fields[0], listOf(operands[0])}, nil
}

// selectAsFrom rewrites ["extract", FIELDS, ["select_ENTITY", QUERY]] in the form that has "from".
func selectAsFrom(v value.Value) value.Value {
	operator, operands := clause(v)
	if operator != "extract" || len(operands) < 2 {
		return v
	}
	selector, filter := clause(operands[1])
	entity, isSelect := strings.CutPrefix(selector, "select_")
	if !isSelect {
		return v
	}
	extract := append(value.Array{value.String("extract"), operands[0]}, filter...)
	return value.Array{value.String("from"), value.String(entity), append(extract, operands[2:]...)}
}

func (r *astReader) subquery(v value.Value) (*Query, error) {
	return r.within(0, func() (*Query, error) { return r.from(v) })
}
