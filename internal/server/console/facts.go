package console

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/query"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
)

const (
	valuesInPage = 25
	// sampledNodes is how many nodes are read for the keys of a structured fact.
	sampledNodes = 25
	// maxListedFacts bounds the names on a page. A search reaches the rest.
	maxListedFacts = 300
	bins           = 10
)

// usualFacts are offered before any is chosen.
var usualFacts = []string{"os.name", "os.release.full", "kernelrelease", "clientversion", "virtual", "processors.count", "memory.system.total"}

type factsView struct {
	Uses     []store.FactUse
	Unlisted int
	Usual    []string
	// Name is the chosen path, and Crumbs lead to it.
	Name   string
	Crumbs []detail
	Hidden bool
	// A structured fact has Keys. Any other has Values and, if they are many numbers, Ranges.
	Keys           []detail
	Values, Ranges []bar
	Nodes          int
	Pager          pager
}

func facts(r *request) error {
	if r.Param("name") != "" {
		return oneFact(r)
	}
	uses, err := r.Store.FactUses(r.ctx, r.Env)
	if err := cmp.Or(err, r.offerEnvironments()); err != nil {
		return err
	}
	search := r.Param("q")
	uses = slices.DeleteFunc(uses, func(u store.FactUse) bool { return !matches(u.Name, search) })
	listed := min(len(uses), maxListedFacts)
	return render(r, "facts", "Facts", factsView{Uses: uses[:listed], Unlisted: len(uses) - listed, Usual: usualFacts})
}

// pathLink returns the address of a fact's spread, or "" if its keys have quotation marks that a path cannot spell.
func (r *request) pathLink(path string) string {
	if _, err := factField(path); err != nil {
		return ""
	}
	return r.Link("/facts", "name", path)
}

// FactLink is pathLink, for the name of a top-level fact.
func (r *request) FactLink(name string) string { return r.pathLink(childPath("", name)) }

// valueLink returns the address of the nodes whose fact has a value, or "" if NAME=VALUE cannot say that.
func (r *request) valueLink(path string, c valueCount) string {
	wanted := rawjson.Text(c.text)
	if wanted == "" || wanted != strings.TrimSpace(wanted) || wanted[0] == '=' {
		wanted = c.text
	}
	if strings.ContainsAny(path, "=!<>~") {
		return ""
	}
	return r.Link("/nodes", "fact", path+"="+wanted, "column", path)
}

func oneFact(r *request) error {
	view := factsView{Name: r.Param("name")}
	field, err := factField(view.Name)
	if err := cmp.Or(err, r.offerEnvironments()); err != nil {
		return err
	}
	path := ""
	for _, step := range field.Path[:len(field.Path)-1] {
		path = childPath(path, step.Key)
		view.Crumbs = append(view.Crumbs, detail{Name: step.Key, Link: r.Link("/facts", "name", path)})
	}
	view.Hidden = namesSecret(view.Name)
	if !view.Hidden {
		view.Keys, err = keysOf(r, field, view.Name)
	}
	if err == nil && !view.Hidden && view.Keys == nil {
		err = view.spread(r, field)
	}
	if err != nil {
		return err
	}
	return render(r, "fact", view.Name, view)
}

func valuesOf(r *request, field query.Field) *query.Query {
	q := r.fleet()
	q.Columns = []query.Column{{Field: field}}
	return q
}

// keysOf returns the keys that a fact has on the first few nodes that have it, or nil if it is no hash there.
func keysOf(r *request, field query.Field, path string) ([]detail, error) {
	q := valuesOf(r, field).Restrict(query.IsNull{Field: field})
	q.Limit = sampledNodes
	text, err := r.answer(q)
	examples := map[string]string{}
	for _, row := range rawjson.Members(string(text)) {
		found := rawjson.Dig(row, field.Text)
		if rawjson.IsObject(found) {
			maps.Insert(examples, rawjson.Members(found))
		}
	}
	var keys []detail
	hide := secretsIn(nil)
	for _, key := range slices.Sorted(maps.Keys(examples))[:min(len(examples), maxListedFacts)] {
		example := clip(hide.cell(parseValue(examples[key]), value.IsSecretName(key)), 100)
		keys = append(keys, detail{hide.text(key), example, r.pathLink(childPath(path, key))})
	}
	return keys, err
}

// valueCount is a value, as JSON, and how many nodes have it.
type valueCount struct {
	text  string
	nodes int
}

func (view *factsView) spread(r *request, field query.Field) error {
	text, err := r.answer(counted(valuesOf(r, field)))
	var counts []valueCount
	for _, row := range rawjson.Members(string(text)) {
		c := valueCount{text: rawjson.Dig(row, field.Text)}
		c.nodes, _ = strconv.Atoi(rawjson.Dig(row, "count")) // The engine wrote it.
		if c.text != "null" {
			counts = append(counts, c)
			view.Nodes += c.nodes
		}
	}
	slices.SortFunc(counts, func(a, b valueCount) int { return cmp.Or(b.nodes-a.nodes, strings.Compare(a.text, b.text)) })
	if len(counts) > valuesInPage {
		view.Ranges = ranges(r, field, counts)
	}
	counts, view.Pager = pageOf(r, counts, valuesInPage)
	hide := secretsIn(nil)
	for _, c := range counts {
		v := parseValue(c.text)
		share := fmt.Sprintf("%s · %.0f%%", number(c.nodes), 100*float64(c.nodes)/float64(view.Nodes))
		b := bar{Label: cmp.Or(clip(hide.cell(v, false), 200), `""`), Amount: share, size: float64(c.nodes)}
		// A link would carry what the label hides or leaves out.
		if b.Label == query.CellText(v) && !strings.Contains(b.Label, value.Redacted) || c.text == `""` {
			b.Link = r.valueLink(view.Name, c)
		}
		view.Values = append(view.Values, b)
	}
	view.Values = scaled(view.Values)
	return err
}

// ranges returns a histogram, or nil unless every value is a number.
func ranges(r *request, field query.Field, counts []valueCount) []bar {
	numbers := make([]float64, len(counts))
	for i, c := range counts {
		var err error
		if numbers[i], err = strconv.ParseFloat(c.text, 64); err != nil {
			return nil
		}
	}
	least, most := slices.Min(numbers), slices.Max(numbers)
	unit := math.Pow(10, math.Floor(math.Log10((most-least)/bins)))
	width := math.Ceil((most-least)/bins/unit) * unit
	first := math.Floor(least / width)
	// Numbers too far apart, or too close together, for a float have no bins.
	if math.IsNaN(first) || math.IsInf(width, 0) || math.Abs(first) > 1e9 {
		return nil
	}
	bars := make([]bar, int(math.Floor(most/width)-first)+1)
	for i, n := range numbers {
		bars[int(math.Floor(n/width)-first)].size += float64(counts[i].nodes)
	}
	decimals := max(0, -int(math.Round(math.Log10(unit))))
	for i := range bars {
		from, to := strconv.FormatFloat((first+float64(i))*width, 'f', decimals, 64), strconv.FormatFloat((first+float64(i+1))*width, 'f', decimals, 64)
		filter := fmt.Sprintf("%[1]s >= %[2]s and %[1]s < %[3]s", field.Text, from, to)
		if r.Env != "" {
			filter += " and environment = " + strconv.Quote(r.Env)
		}
		bars[i].Label, bars[i].Amount = from+" to "+to, number(int(bars[i].size))
		bars[i].Link = r.Link("/query", "q", fmt.Sprintf("inventory[certname, %s] { %s }", field.Text, filter))
	}
	return scaled(bars)
}
