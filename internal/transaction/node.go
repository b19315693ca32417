package transaction

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/graph"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

type role uint8

const (
	// primitive is a resource of a native or Ruby type.
	primitive role = iota
	// container is a stage, class, node or defined resource. It has no vertex
	// of its own, but two anchors, between which its contents run.
	container
	opening
	// closing also follows the resources that one resource generates in its turn.
	closing
)

// node is one resource, container or anchor. It is its resource's resource.Context.
type node struct {
	t    *Transaction
	role role
	// decl is, for an anchor, that of its container or generator.
	decl   *catalog.Resource
	label  string
	parent *node
	// path lists the names of the containers and of the node; see pathParts.
	path []string
	meta

	kind *kind
	// instance is nil for all but primitives, and may be while a Deferred is pending.
	instance resource.Instance
	pending  bool
	// secrets holds the text of each Sensitive value in decl. It is nil if there is none.
	secrets *value.Secrets

	// first and last are the same vertex, except in a container.
	first, last graph.Vertex
	// origin is the resource that added this one, and generator too if that was before the run.
	origin, generator *node
	purge             bool
	// hasParts says that this one added resources before the run, and
	// unfinished why it could not complete them in its turn.
	hasParts   bool
	unfinished error
	// keptBy lists the staying resources that name this one, if it is to be purged.
	keptBy []*node

	usedProvider *usedProvider
	status       *report.Status
	// failedDependencies is nil if nothing before this one has failed.
	failedDependencies *failures
	// announced is the set of messages about this one's failure that were logged.
	announced announcement
	inbox     inbox
	probeResult
}

// kind is a type within the run.
type kind struct {
	resource.Type
	schema    *resource.Schema
	nodes     []*node
	providers map[string]*usedProvider
}

// Log implements resource.Context.
func (n *node) Log(level diag.Level, attribute, message string) {
	if level == diag.Debug && !n.t.opts.Debug {
		return
	}
	entry := diag.Entry{Level: level, Source: n.source(), Message: n.scrub(message), Pos: n.decl.Pos, Tags: n.tags}
	if attribute != "" {
		entry.Source += "/" + attribute
	}
	n.t.opts.Run.Log.Log(entry)
}

// Noop implements resource.Context.
func (n *node) Noop() bool { return n.noop }

// LogLevel implements resource.Context.
func (n *node) LogLevel() diag.Level { return n.level }

func (n *node) logf(level diag.Level, format string, args ...any) {
	if level > diag.Debug || n.t.opts.Debug {
		n.Log(level, "", fmt.Sprintf(format, args...))
	}
}

func (n *node) isAnchor() bool { return n.role == opening || n.role == closing }

func (n *node) source() string {
	if n.isAnchor() {
		return n.label
	}
	return "/" + strings.Join(n.pathParts(), "/")
}

// pathParts names a class without "Class[]", as Puppet's log sources do.
func (n *node) pathParts() []string {
	if n.path == nil {
		name := n.label
		if n.decl.Type == "Class" {
			name = value.TypeName(n.decl.Title)
		}
		var above []string
		if n.parent != nil {
			above = n.parent.pathParts()
		}
		n.path = append(slices.Clip(above), name)
	}
	return n.path
}

// ref returns the reference under which the node is reported.
func (n *node) ref() value.Ref {
	if titled, ok := n.instance.(resource.Titled); ok {
		return n.refTo(titled.Title())
	}
	return n.decl.Ref()
}

// labelOf spells the main class Class[Main], as logs do and catalogs do not.
func labelOf(ref value.Ref) string {
	if ref.Type == "Class" {
		ref.Title = value.TypeName(ref.Title)
	}
	return ref.Label()
}

// openStatus starts the node's status. Only those of primitives are reported.
func (n *node) openStatus() *report.Status {
	if n.status == nil {
		n.status = &report.Status{Resource: n.ref(), Pos: n.decl.Pos, Tags: n.tags, Time: time.Now()}
		if n.role == primitive {
			n.status.Path = n.pathParts()
			n.t.report.Statuses = append(n.t.report.Statuses, n.status)
		}
	}
	return n.status
}

// failWith records a failure of the resource as a whole.
func (n *node) failWith(message string) {
	n.openStatus().Add(&report.Event{Name: "resource_error", Result: report.Failure, Message: n.scrub(message)})
}

// failEvaluation logs and records an error that stopped the resource's turn.
func (n *node) failEvaluation(err error) {
	n.logf(diag.Err, "Could not evaluate: %s", diag.Explain(err))
	n.failWith(err.Error())
}

// leaving reports whether the resource is declared absent.
func (n *node) leaving() bool {
	ensure, _ := n.decl.Get("ensure")
	return n.purge || ensure == value.Value(resource.Absent)
}

func (n *node) taggedWithAny(tags []string) bool {
	return slices.ContainsFunc(tags, func(tag string) bool {
		return slices.ContainsFunc(n.tags, func(own string) bool { return strings.EqualFold(own, tag) })
	})
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
