package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/review"
	"bunraku/internal/value"
)

// Group is the changes that exactly the same catalogs have. A catalog is in
// several groups if it shares some changes with more catalogs than others.
type Group struct {
	Catalogs []string  `json:"catalogs"`
	Changes  []*Change `json:"changes"`
}

// shared is one change and the catalogs that have it.
type shared struct {
	change *Change
	// text is the change as its first catalog has it.
	text     string
	catalogs []string
}

func gather(old, new string, outcomes []outcome) *Result {
	r := &Result{Old: old, New: new, Failures: []*Failure{}, Summary: Summary{Catalogs: len(outcomes)}}
	slices.SortFunc(outcomes, func(a, b outcome) int { return strings.Compare(a.name, b.name) })
	failures := map[[2]string]*Failure{}
	r.Uncompared = Uncompared{Files: []string{}, Plugins: []string{}, Collectors: []string{}}
	for _, o := range outcomes {
		if o.collects {
			r.Uncompared.Collectors = append(r.Uncompared.Collectors, o.name)
		}
		switch {
		case o.oldErr != "" || o.newErr != "":
			r.noteFailure(o, failures)
		case !o.inOld:
			r.Added = append(r.Added, o.name)
		case !o.inNew:
			r.Removed = append(r.Removed, o.name)
		case len(o.changes) == 0:
			r.Unchanged = append(r.Unchanged, o.name)
		}
	}
	r.Groups, r.Added, r.Removed, r.Unchanged = groups(outcomes), sorted(r.Added), sorted(r.Removed), sorted(r.Unchanged)
	r.Summary.Unchanged = len(r.Unchanged)
	r.Summary.Changed = r.Summary.Catalogs - r.Summary.Unchanged - r.Summary.Failed
	return r
}

func (r *Result) noteFailure(o outcome, known map[[2]string]*Failure) {
	at := "old"
	if o.newErr != "" {
		r.Summary.Failed++
		if at = "new"; o.oldErr != "" {
			at = "both"
		}
	}
	message := cmp.Or(o.newErr, o.oldErr)
	id := [2]string{at, strings.ReplaceAll(message, o.certname, review.AnyNode)}
	f := known[id]
	if f == nil {
		f = &Failure{At: at, Message: message}
		known[id], r.Failures = f, append(r.Failures, f)
	} else if f.Message != message {
		f.Message = id[1]
	}
	f.Catalogs = append(f.Catalogs, o.name)
}

// groups takes two changes for alike if they differ only in the node's own name.
func groups(outcomes []outcome) []*Group {
	var ordered []*shared
	known := map[string]*shared{}
	for _, o := range outcomes {
		repeats := map[string]int{} // two changes of one catalog may read the same once their secrets are hidden
		for _, change := range o.changes {
			general := change.forAnyNode(o.certname)
			text, key := change.text(), general.text()
			repeats[key]++
			key = fmt.Sprint(repeats[key], " ", key)
			s := known[key]
			if s == nil {
				s = &shared{change: change, text: text}
				known[key], ordered = s, append(ordered, s)
			} else if s.text != text {
				s.change = general
			}
			s.catalogs = append(s.catalogs, o.name)
		}
	}
	all, byCatalogs := []*Group{}, map[string]*Group{}
	for _, s := range ordered {
		key := strings.Join(s.catalogs, "\x00")
		if byCatalogs[key] == nil {
			byCatalogs[key] = &Group{Catalogs: s.catalogs}
			all = append(all, byCatalogs[key])
		}
		byCatalogs[key].Changes = append(byCatalogs[key].Changes, s.change)
	}
	slices.SortStableFunc(all, func(a, b *Group) int { return len(b.Catalogs) - len(a.Catalogs) })
	return all
}

func (c *Change) forAnyNode(certname string) *Change {
	replace := func(text string) string { return strings.ReplaceAll(text, certname, review.AnyNode) }
	general := *c
	general.Resource, general.Before, general.Parameters = replace(c.Resource), replace(c.Before), slices.Clone(c.Parameters)
	for i := range general.Parameters {
		p := &general.Parameters[i]
		p.Source, p.Diff = replace(p.Source), replace(p.Diff)
		for _, v := range []**review.Shown{&p.Old, &p.New} {
			if *v != nil {
				*v = shown(mapTexts((*v).Value, replace))
			}
		}
	}
	return &general
}

// mapTexts returns a value with each string in it changed.
func mapTexts(v value.Value, change func(string) string) value.Value {
	switch v := v.(type) {
	case value.String:
		return value.String(change(string(v)))
	case *value.Sensitive:
		return value.NewSensitive(mapTexts(v.Unwrap(), change))
	case value.Array:
		items := make(value.Array, len(v))
		for i, item := range v {
			items[i] = mapTexts(item, change)
		}
		return items
	case *value.Hash:
		entries := value.NewHash(v.Len())
		for key, item := range v.All() {
			entries.Set(mapTexts(key, change), mapTexts(item, change))
		}
		return entries
	}
	return v
}
