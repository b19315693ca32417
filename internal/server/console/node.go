package console

import (
	"slices"

	"bunraku/internal/query"
	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
)

// timelineRuns is how many runs a node's timeline has.
const timelineRuns = 48

// nodeCauses is how many failures a node's page has. Its report has the rest.
const nodeCauses = 3

// thisNode returns the node that the path names, even an inactive one.
func (r *request) thisNode() (nodeRow, error) {
	name := r.pathValue("name")
	found, err := ask[nodeRow](r, query.From("nodes", nodeFields...).Restrict(query.Is("certname", name)))
	if err != nil {
		return nodeRow{}, err
	} else if len(found) == 0 {
		return nodeRow{}, notFound("This server knows no node %.200q. A node appears after its first run.", name)
	}
	found[0].complete(r)
	return found[0], nil
}

// factsOf returns a node's facts, with "trusted".
func (r *request) factsOf(node string) (*value.Hash, error) {
	text, err := r.answer(query.From("inventory", "facts").Restrict(query.Is("certname", node)))
	all, isHash := parseValue(digText(text, "0", "facts")).(*value.Hash)
	if !isHash {
		return value.NewHash(0), err
	}
	return all, err
}

// detail is a name and its value, in a list of a few. Link may be empty.
type detail struct{ Name, Value, Link string }

type nodeView struct {
	Node    nodeRow
	Details []detail
	// Failure is the latest, even if the node has recovered. It is nil if the node has no failed run.
	Failure *nodeFailure
	// Causes are the first of those that last, of CauseCount.
	Causes     []groupRow
	CauseCount int
	Timeline   []store.Run
	Runs       runsView
}

type nodeFailure struct {
	record.Cause
	// Run has no ID for a compile that no report tells of.
	Run   store.Run
	Lasts bool
}

// headlineFacts are those that a node's first page has, by their labels.
var headlineFacts = [][2]string{
	{"System", "os.distro.description"}, {"Kernel", "kernelrelease"}, {"Address", "networking.ip"},
	{"Processors", "processors.count"}, {"Memory", "memory.system.total"}, {"Uptime", "system_uptime.uptime"}, {"Agent", "clientversion"},
}

func node(r *request) (err error) {
	var view nodeView
	if view.Node, err = r.thisNode(); err != nil {
		return err
	}
	hide, err := r.secretsOf(view.Node.Name)
	if err != nil {
		return err
	}
	filter := store.RunFilter{Node: view.Node.Name}
	if view.Timeline, err = r.Store.Runs(r.ctx, filter, timelineRuns, 0); err != nil {
		return err
	}
	slices.Reverse(view.Timeline)
	if view.Runs, err = listRuns(r, filter, 15); err != nil {
		return err
	}
	view.Runs.hide(hide)
	if view.Failure, err = latestFailure(r, view.Node, hide); err != nil {
		return err
	}
	if view.Causes, view.CauseCount, err = groupRows(r, store.Scope{Node: view.Node.Name}, nodeCauses, 0); err != nil {
		return err
	}
	if view.Details, err = headlines(r, view.Node.Name, hide); err != nil {
		return err
	}
	return render(r, "node", view.Node.Name, view)
}

func latestFailure(r *request, n nodeRow, hide secrets) (*nodeFailure, error) {
	failed, err := r.Store.Runs(r.ctx, store.RunFilter{Node: n.Name, Outcome: "failed"}, 1, 0)
	failure, message := nodeFailure{Lasts: n.Status == "failed"}, n.Error
	if len(failed) > 0 && (!failure.Lasts || failed[0].ID == n.Report) {
		failure.Run = failed[0]
	}
	if !failure.Lasts {
		if len(failed) == 0 {
			return nil, err
		}
		message = failed[0].Error
	}
	failure.Cause = record.ReadError(n.Name, hide.text(message))
	return &failure, err
}

func headlines(r *request, node string, hide secrets) ([]detail, error) {
	q := query.From("nodes").Restrict(query.Is("certname", node))
	for _, fact := range headlineFacts {
		field, _ := factField(fact[1]) // These paths are valid.
		q.Columns = append(q.Columns, query.Column{Field: field})
	}
	text, err := r.answer(q)
	var details []detail
	for i, fact := range headlineFacts {
		shown := hide.cell(parseValue(digText(text, "0", q.Columns[i].Label())), false)
		if shown != "" {
			details = append(details, detail{fact[0], clip(shown, 200), r.Link("/facts", "name", fact[1])})
		}
	}
	return details, err
}

type nodeFactsView struct {
	Node nodeRow
	Tree []branch
}

func nodeFacts(r *request) (err error) {
	var view nodeFactsView
	if view.Node, err = r.thisNode(); err != nil {
		return err
	}
	all, err := r.factsOf(view.Node.Name)
	if err != nil {
		return err
	}
	hide, err := r.secretsOf(view.Node.Name)
	if err != nil {
		return err
	}
	shown, _ := hide.Redact(all, false)
	builder := treeBuilder{search: r.Param("q"), link: r.pathLink}
	view.Tree = builder.branches(shown, "")
	return render(r, "node_facts", "Facts of "+view.Node.Name, view)
}
