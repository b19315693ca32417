package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/query"
	"bunraku/internal/server/querysql"
	"bunraku/internal/server/store"
	"bunraku/internal/settings/setting"
)

var nodeStates = []string{"failed", "changed", "unchanged", "pending", "silent", "expired", "deactivated"}

// nodeFilter is the flags of "node list". A node must meet all of them, and have any one of the states.
type nodeFilter struct {
	all                               bool
	facts, classes, resources, states []string
}

func (a *app) nodeListCommand() *cobra.Command {
	var f nodeFilter
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List nodes",
		Long: "Lists the nodes that are not deactivated, with when each last got a catalog and how its last run ended.\n\n" +
			"A node is failed if that run failed or used its cached catalog, or if its code does not compile. It is pending if\n" +
			"the run held changes back with noop, silent after four times runinterval without a word, and expired after node_ttl.",
		Example: "  bunraku-server node list --status failed,silent\n  bunraku-server node list --fact os.family=Debian --class role::web --format json",
		Args:    cobra.NoArgs,
		RunE:    a.withStore(false, func(s session, _ []string) error { return listNodes(s, f) }),
	}
	cmd.Flags().BoolVar(&f.all, "all", false, "list deactivated nodes too")
	cmd.Flags().StringArrayVar(&f.facts, "fact", nil, "only those with this NAME=VALUE, such as os.release.major=12")
	cmd.Flags().StringArrayVar(&f.classes, "class", nil, "only those with this class")
	cmd.Flags().StringArrayVar(&f.resources, "resource", nil, "only those with this resource, such as Package[nginx], or any of a type")
	cmd.Flags().StringSliceVar(&f.states, "status", nil, "only those that are any of "+strings.Join(nodeStates, ", "))
	return cmd
}

// listedNode is a node, and whether it is overdue.
type listedNode struct {
	store.Node
	Silent bool `json:"silent,omitempty"`
}

func listed(s session, n store.Node) listedNode {
	interval := s.config.Settings.Duration(setting.RunInterval)
	return listedNode{n, interval > 0 && !n.Seen.IsZero() && time.Since(n.Seen)/store.MissedRuns > interval}
}

// states returns how the node's last run ended, and then whether it has been heard from.
func (n listedNode) states() []string {
	if !n.Deactivated.IsZero() {
		return []string{"deactivated"}
	}
	var states []string
	if n.Status != "" && (n.Status != "unchanged" || !n.NoopPending) {
		states = append(states, n.Status)
	}
	if n.NoopPending {
		states = append(states, "pending")
	}
	if n.Silent || !n.Expired.IsZero() {
		states = append(states, "silent")
	}
	if !n.Expired.IsZero() {
		states = append(states, "expired")
	}
	return states
}

func listNodes(s session, f nodeFilter) error {
	for _, state := range f.states {
		if !slices.Contains(nodeStates, state) {
			return fmt.Errorf("--status must be among %s, not %q", strings.Join(nodeStates, ", "), state)
		}
	}
	matching, err := f.matching(s)
	if err != nil {
		return err
	}
	nodes, err := s.db.Nodes(s.Context())
	if err != nil {
		return err
	}
	chosen := []listedNode{}
	for _, node := range nodes {
		n := listed(s, node)
		wanted := slices.ContainsFunc(n.states(), func(state string) bool { return slices.Contains(f.states, state) })
		if matching[n.Name] && (wanted || len(f.states) == 0 && (f.all || n.Deactivated.IsZero())) {
			chosen = append(chosen, n)
		}
	}
	return printNodes(s, chosen)
}

// matching returns the names of the nodes that have the facts, classes and resources.
func (f nodeFilter) matching(s session) (map[string]bool, error) {
	q := query.From("nodes", "certname")
	for _, fact := range f.facts {
		condition, err := query.HasFact(fact)
		if err != nil {
			return nil, fmt.Errorf("--fact takes NAME=VALUE, not %q; for other comparisons, use 'bunraku-server query'", fact)
		}
		q.Restrict(condition)
	}
	for _, class := range f.classes {
		q.Restrict(query.HasResource("Class[" + class + "]"))
	}
	for _, reference := range f.resources {
		if strings.Contains(reference, "[") != strings.HasSuffix(reference, "]") {
			return nil, fmt.Errorf("--resource takes TYPE[TITLE] or TYPE, not %q", reference)
		}
		q.Restrict(query.HasResource(reference))
	}
	answer, err := s.db.Ask(s.Context(), store.Question{Request: querysql.Request{Query: q}})
	if err != nil {
		return nil, err
	}
	var rows []struct{ Certname string }
	err = json.Unmarshal(answer.JSON, &rows)
	names := make(map[string]bool, len(rows))
	for _, row := range rows {
		names[row.Certname] = true
	}
	return names, err
}

func printNodes(s session, nodes []listedNode) error {
	return printList(s, nodes, "NAME ENVIRONMENT CATALOG REPORT STATUS ERROR", func(n listedNode) []string {
		return []string{n.Name, cmp.Or(n.Environment, "-"), when(n.Compiled), when(n.Reported), cmp.Or(strings.Join(n.states(), ","), "-"), firstLine(n.Error)}
	})
}

// firstLine returns as much of an error as suits a row. JSON has the rest.
func firstLine(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return cmp.Or(strings.ReplaceAll(line, "\t", " "), "-")
}
