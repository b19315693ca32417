package console

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"bunraku/internal/query"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/value"
)

const (
	nodesInPage = 50
	// maxChoices bounds the facts, classes and columns of one view, each of which reads every node.
	maxChoices = 12
)

// sortFields has the field of each of the list's own columns.
var sortFields = map[string]string{"name": "certname", "status": "run_status", "environment": "facts_environment", "seen": "last_seen"}

// listedNode is a row of the list, with the facts that were chosen as columns.
type listedNode struct {
	nodeRow
	Facts  []string
	values []value.Value
}

// header is a column's heading, which sorts by it. Order is "ascending", "descending" or empty.
type header struct{ Label, Link, Order, Remove string }

type nodesView struct {
	Headers []header
	Rows    []listedNode
	Pager   pager
	States  []string
}

// factField reads a path such as os.release.major.
func factField(path string) (query.Field, error) {
	field, err := query.ParseField("facts." + strings.TrimPrefix(path, "facts."))
	if err != nil {
		return field, badRequest("%.100q is not the name of a fact. Write its keys with dots between them, as in os.release.major.", path)
	}
	field.Form = query.FactForm
	return field, nil
}

// chosenNodes returns the names of the nodes that the URL's filters allow, in its order. The filters read every node, so they are asked only for this.
func chosenNodes(r *request) ([]string, error) {
	if len(r.Params("fact"))+len(r.Params("class"))+len(r.Params("column")) > maxChoices {
		return nil, badRequest("A list takes at most %d facts, classes and columns. The query page takes more.", maxChoices)
	}
	q := r.fleet("certname")
	if r.Param("q") != "" {
		q.Restrict(query.Compare{Operator: query.Matches, Field: query.Named("certname"), Value: value.String("(?i)" + regexp.QuoteMeta(r.Param("q")))})
	}
	if r.Param("status") != "" {
		condition, err := r.inState(r.Param("status"))
		if err != nil {
			return nil, err
		}
		q.Restrict(condition)
	}
	for _, fact := range r.Params("fact") {
		condition, err := query.HasFact(fact)
		if err != nil {
			return nil, badRequest("Choose a fact as NAME=VALUE, such as os.family=Debian, not as %.100q. The query page makes other comparisons.", fact)
		}
		q.Restrict(condition)
	}
	for _, class := range r.Params("class") {
		q.Restrict(query.HasResource("Class[" + class + "]"))
	}
	return sortedNames(r, q)
}

// sortedNames sorts here, since a query cannot order by a path within a fact.
func sortedNames(r *request, q *query.Query) (names []string, err error) {
	key, descending := strings.CutPrefix(cmp.Or(r.Param("sort"), "name"), "-")
	field := query.Named(sortFields[key])
	if strings.HasPrefix(key, "facts.") {
		field, err = factField(key)
	} else if field.Root == "" {
		err = badRequest("The list cannot be sorted by %.100q, but by name, status, environment, seen or facts.NAME.", key)
	}
	if err != nil {
		return nil, err
	} else if key != "name" {
		q.Columns = append(q.Columns, query.Column{Field: field})
	}
	text, err := r.answer(q)
	type keyed struct{ key, name string }
	var all []keyed
	for _, row := range rawjson.Members(string(text)) {
		all = append(all, keyed{string(rawjson.AppendKey(nil, rawjson.Dig(row, field.Text))), rawjson.Text(rawjson.Dig(row, "certname"))})
	}
	slices.SortFunc(all, func(a, b keyed) int {
		order := strings.Compare(a.key, b.key)
		if descending {
			order = -order
		}
		return cmp.Or(order, strings.Compare(a.name, b.name))
	})
	for _, node := range all {
		names = append(names, node.name)
	}
	return names, err
}

// listNodes returns the rows of some nodes in their order, with the chosen facts.
func listNodes(r *request, names []string) ([]listedNode, error) {
	q := query.From("nodes", nodeFields...).Restrict(query.InList{Field: query.Named("certname"), Values: value.Strings(names)})
	for _, path := range r.Params("column") {
		field, err := factField(path)
		if err != nil {
			return nil, err
		}
		q.Columns = append(q.Columns, query.Column{Field: field})
	}
	rows, err := ask[json.RawMessage](r, q)
	nodes := make([]listedNode, len(rows))
	for i, row := range rows {
		n := &nodes[i]
		if err := json.Unmarshal(row, &n.nodeRow); err != nil {
			return nil, err
		}
		n.complete(r)
		for _, column := range q.Columns[len(nodeFields):] {
			n.values = append(n.values, parseValue(rawjson.Dig(string(row), column.Label())))
		}
	}
	places := make(map[string]int, len(names))
	for i, name := range names {
		places[name] = i
	}
	slices.SortFunc(nodes, func(a, b listedNode) int { return places[a.Name] - places[b.Name] })
	return nodes, err
}

func nodes(r *request) error {
	if r.Param("format") != "" {
		return exportNodes(r)
	}
	names, err := chosenNodes(r)
	if err != nil {
		return err
	}
	view := nodesView{States: states, Headers: headers(r)}
	names, view.Pager = pageOf(r, names, nodesInPage)
	if view.Rows, err = listNodes(r, names); err != nil {
		return err
	}
	if err := cmp.Or(hideInNodes(r, view.Rows), r.offerEnvironments()); err != nil {
		return err
	}
	return render(r, "nodes", "Nodes", view)
}

func hideInNodes(r *request, nodes []listedNode) error {
	var failed []string
	for _, n := range nodes {
		if n.Error != "" {
			failed = append(failed, n.Name)
		}
	}
	hide, err := r.secretsOf(failed...)
	columns := r.Params("column")
	for i := range nodes {
		n := &nodes[i]
		n.Error = hide.errorLine(n.Name, n.Error)
		for j, v := range n.values {
			n.Facts = append(n.Facts, clip(hide.cell(v, namesSecret(columns[j])), 200))
		}
	}
	return err
}

func headers(r *request) []header {
	sorted := cmp.Or(r.Param("sort"), "name")
	newHeader := func(label, key string) header {
		switch sorted {
		case key:
			return header{Label: label, Link: r.With("sort", "-"+key), Order: "ascending"}
		case "-" + key:
			return header{Label: label, Link: r.With("sort", key), Order: "descending"}
		}
		return header{Label: label, Link: r.With("sort", key)}
	}
	all := []header{newHeader("Node", "name"), newHeader("Status", "status"), newHeader("Environment", "environment"), newHeader("Last heard", "seen")}
	for _, path := range r.Params("column") {
		h := newHeader(path, "facts."+path)
		h.Remove = r.Without("column", path)
		all = append(all, h)
	}
	return all
}
