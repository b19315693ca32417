package queryapi

import (
	"net/url"
	"slices"
	"strings"

	"bunraku/internal/query"
	"bunraku/internal/server/querysql"
)

// target is what a path asks for.
type target struct {
	// entity is empty at the root, where the query names it.
	entity  string
	filters []query.Condition
	// parent, if not nil, is what the path names on its way, which must exist.
	parent *parent
	// single asks for the parent itself, as one object. Part asks for a report's logs or metrics.
	single bool
	part   string
}

// parent is one row that a path can name, such as a node.
type parent struct {
	entity, name string
	parentKind
}

type parentKind struct {
	// word is what a message calls it, and key the field that the path gives.
	word, key string
	// children are the entities that may follow, which have the key as childKey.
	childKey string
	children []string
}

var parentKinds = map[string]parentKind{
	"nodes":        {"node", "certname", "certname", []string{"facts", "resources"}},
	"factsets":     {"factset", "certname", "certname", []string{"facts"}},
	"catalogs":     {"catalog", "certname", "certname", []string{"resources", "edges"}},
	"reports":      {"report", "hash", "report", []string{"events"}},
	"environments": {"environment", "name", "environment", []string{"facts", "resources", "reports", "events"}},
	"producers":    {"producer", "name", "producer", []string{"factsets", "catalogs", "reports"}},
}

// keyFields are the fields that the rest of a path gives, as in facts/NAME/VALUE.
var keyFields = map[string][]string{"facts": {"name", "value"}, "resources": {"type", "title"}, "package_inventory": {"certname"}}

// The paths that count events. They are not entities.
const (
	eventCounts     = "event_counts"
	aggregateCounts = "aggregate_event_counts"
)

func readPath(escaped string) (target, error) {
	var steps []string
	for step := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(escaped, "/"), "/"), "/") {
		text, err := url.PathUnescape(step)
		if err != nil {
			return target{}, badRequest("the path is not valid: %v", err)
		}
		steps = append(steps, text)
	}
	t := target{}
	if len(steps) > 1 || steps[0] != "" {
		if !t.follow(steps) {
			return t, unknown{"the path", QueryPath + escaped}
		}
	}
	return t, nil
}

// follow reads an entity and what comes after it, and reports whether that is a path of the API.
func (t *target) follow(steps []string) bool {
	entity, rest := strings.ReplaceAll(steps[0], "-", "_"), steps[1:]
	t.entity = entity
	kind, isParent := parentKinds[entity]
	keys := keyFields[entity]
	switch {
	case len(rest) == 0:
		return querysql.IsEntity(entity) || entity == eventCounts || entity == aggregateCounts
	case len(keys) > 0:
		// The last key may have slashes, as the title of a file does.
		if len(rest) > len(keys) {
			rest = append(rest[:len(keys)-1:len(keys)-1], strings.Join(rest[len(keys)-1:], "/"))
		}
		for i, text := range rest {
			t.filters = append(t.filters, query.Is(keys[i], text))
		}
		return true
	case !isParent:
		return false
	}
	t.parent = &parent{entity, rest[0], kind}
	if entity == "reports" && len(rest) == 2 && (rest[1] == "logs" || rest[1] == "metrics") {
		t.part, rest = rest[1], rest[:1]
	}
	if len(rest) == 1 {
		t.single, t.filters = true, append(t.filters, query.Is(kind.key, rest[0]))
		return true
	}
	t.filters = append(t.filters, query.Is(kind.childKey, rest[0]))
	return slices.Contains(kind.children, rest[1]) && t.follow(rest[1:])
}

// showsInactive reports whether a path has deactivated and expired nodes too, as some of PuppetDB's do.
func (t target) showsInactive() bool {
	// The rows within a row are always there, and their path must give the same.
	isWithin := t.parent != nil && (t.parent.entity == "catalogs" || t.parent.entity == "factsets")
	return t.single || isWithin || slices.Contains([]string{"reports", "events", "catalogs", eventCounts, aggregateCounts}, t.entity)
}
