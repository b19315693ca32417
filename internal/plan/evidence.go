package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"bunraku/internal/value"
)

// Turn is how far a resource got.
type Turn string

// The turns.
const (
	Read    Turn = "read"
	Skipped Turn = "skipped"
	// Unread is a resource that failed, has no provider, or waits for a Deferred.
	Unread Turn = "unread"
)

// Evidence is what was read of one resource, and what it may therefore do. It
// has digests of secrets, and so belongs to a plan's private part.
type Evidence struct {
	// ID is the Digest of the resource's label, which JSON might not hold exactly.
	ID       string `json:"id"`
	Resource string `json:"resource"`
	Turn     Turn   `json:"turn"`
	// Values holds a Digest for each property, and for each other thing that was read.
	Values  map[string]string `json:"values,omitempty"`
	Changes map[string]Wanted `json:"changes,omitempty"`
	// Incoming is the Digest of what the changes bring from outside the catalog.
	Incoming string `json:"incoming,omitempty"`
	// Open allows any change.
	Open    bool `json:"open,omitempty"`
	Refresh bool `json:"refresh,omitempty"`
}

// Wanted is a Change, with the Digest of its new value before any redaction.
type Wanted struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Digest string `json:"digest"`
}

// Digest returns a text that differs whenever one of some values does.
func Digest(values ...value.Value) string {
	sum := sha256.Sum256([]byte(value.Identity(value.Array(values))))
	return hex.EncodeToString(sum[:16])
}

// Difference is a way in which a run is not as its plan has it.
type Difference struct {
	Resource string `json:"resource"`
	Message  string `json:"message"`
}

// Destroyed names the value that stands for all that a change of ensure would remove.
const Destroyed = "what would be removed"

// Compare returns what has changed between the making of a plan and now.
func Compare(then, now []Evidence) []Difference {
	var causes, effects []Difference
	left := make(map[string]Evidence, len(then))
	for _, e := range then {
		left[e.ID] = e
	}
	for _, e := range now {
		old, known := left[e.ID]
		delete(left, e.ID)
		if !known {
			causes = append(causes, Difference{e.Resource, "it has appeared"})
			continue
		}
		for _, message := range old.differences(e) {
			causes = append(causes, Difference{e.Resource, message})
		}
		if old.Refresh != e.Refresh || old.Open != e.Open {
			effects = append(effects, Difference{e.Resource, "whether it may run or be refreshed has changed"})
		}
	}
	for _, e := range then {
		if _, gone := left[e.ID]; gone {
			causes = append(causes, Difference{e.Resource, "it has gone"})
		}
	}
	if causes == nil {
		return effects
	}
	return causes
}

func (e Evidence) differences(now Evidence) (messages []string) {
	if e.Turn != now.Turn {
		return []string{"it was " + string(e.Turn) + ", and is now " + string(now.Turn)}
	}
	for _, name := range keysOf(e.Values, now.Values) {
		if name == Destroyed && e.Incoming == "" {
			continue // A plan need not have this of every type.
		}
		old, wasPlanned := e.Changes[name]
		fresh, isNeeded := now.Changes[name]
		message := name + " has changed"
		switch same := e.Values[name] == now.Values[name]; {
		case same && old.Digest == fresh.Digest:
			continue
		case wasPlanned && !isNeeded:
			message = name + " was " + old.From + ", and now needs no change"
		case isNeeded && !wasPlanned:
			message = name + " needed no change, and now is " + fresh.From + " but should be " + fresh.To
		case old.From != fresh.From:
			message = name + " was " + old.From + ", and is now " + fresh.From
		case old.To != fresh.To:
			message = name + " was to become " + old.To + ", and now would become " + fresh.To
		}
		if name == "ensure" {
			return []string{message} // the rest follows from it
		}
		messages = append(messages, message)
	}
	if messages == nil && e.Incoming != "" && e.Incoming != now.Incoming {
		return []string{"its source has changed"}
	}
	return messages
}

func keysOf(a, b map[string]string) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// CompareCode returns the types whose Ruby differs, given a digest for each.
func CompareCode(then, now map[string]string) (differences []Difference) {
	for _, name := range keysOf(then, now) {
		if then[name] != now[name] {
			differences = append(differences, Difference{value.TypeName(name), "the Ruby of a module with this type, or a provider of it, has changed"})
		}
	}
	return differences
}
