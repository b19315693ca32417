package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/server/puppetdb"
	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
)

func (a *app) nodeCommand() *cobra.Command {
	show := &cobra.Command{
		Use:     "show NAME",
		Short:   "Show a node, its exported resources and its facts",
		Long:    "Shows what the server knows of a node. Exported resources are named, without their attributes.",
		Example: "  bunraku-server node show web1.example.com",
		Args:    cobra.ExactArgs(1),
		RunE:    a.withStore(false, func(s session, args []string) error { return missing("node", args[0], showNode(s, args[0])) }),
	}
	deactivate := &cobra.Command{
		Use:     "deactivate NAME...",
		Short:   "Drop nodes' exported resources",
		Long:    "Hides a node from collectors and queries, and keeps its data. Its next catalog makes it active again, unless its certificate is revoked.",
		Example: "  bunraku-server node deactivate web1.example.com",
		RunE: a.withStore(false, func(s session, names []string) error {
			queries, err := s.queries()
			if err != nil {
				return err
			}
			return forEach(s, names, "Deactivated", func(name string) error { return deactivateNode(s, queries.PuppetDB, name) })
		}),
	}
	return cli.Group("node", "List, show and deactivate nodes", a.formatted(a.nodeListCommand()), a.formatted(show), deactivate)
}

// deactivateNode also tells the site's PuppetDB, if it has one, which may know nodes that this server does not.
func deactivateNode(s session, remote *puppetdb.Client, name string) error {
	err := s.db.Deactivate(s.Context(), name, time.Now())
	if remote == nil || err != nil && !errors.Is(err, store.ErrNotFound) {
		return missing("node", name, err)
	}
	remote.SoftWriteFailure = false
	return remote.Submit(s.Context(), record.Deactivation(name, time.Now()))
}

func missing(kind, name string, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("Could not find the %s %s", kind, name)
	}
	return err
}

// nodeDetail is all that is known of a node.
type nodeDetail struct {
	listedNode
	Exports []string                   `json:"exported_resources"`
	Facts   map[string]json.RawMessage `json:"facts"`
}

func readNode(s session, name string) (n nodeDetail, err error) {
	node, err := s.db.Node(s.Context(), name)
	if err != nil {
		return n, err
	}
	n.listedNode = listed(s, node)
	facts, err := s.db.Facts(s.Context(), name)
	if err == nil && len(facts) > 0 {
		err = json.Unmarshal(facts, &n.Facts)
	}
	if err != nil {
		return n, err
	}
	exports, err := s.db.Exports(s.Context(), name)
	n.Exports = []string{}
	for _, export := range exports {
		var resource struct{ Title string }
		err = errors.Join(err, json.Unmarshal(export.JSON, &resource))
		n.Exports = append(n.Exports, export.Type+"["+resource.Title+"]")
	}
	return n, err
}

func showNode(s session, name string) error {
	n, err := readNode(s, name)
	if err != nil {
		return err
	}
	if s.json {
		return printJSON(s, n)
	}
	err = printNodes(s, []listedNode{n.listedNode})
	s.Println("\nExported resources:")
	for _, label := range n.Exports {
		s.Println(" ", diag.PrintableLine(label))
	}
	s.Println("\nFacts:")
	for _, fact := range slices.Sorted(maps.Keys(n.Facts)) {
		s.Println(" ", diag.PrintableLine(fact+" = "+string(n.Facts[fact])))
	}
	return err
}
