package store

import "context"

// FactUse is a fact's name, and how many nodes have it.
type FactUse struct {
	Name  string
	Nodes int
}

// FactUses returns the facts of the nodes that are not deactivated, by name. Of the nodes whose facts have the same names, it reads one.
func (s *Store) FactUses(ctx context.Context, environment string) ([]FactUse, error) {
	return all(ctx, s.asking(), func(u *FactUse) []any { return []any{&u.Name, &u.Nodes} }, `SELECT f.name, CAST(sum(alike.nodes) AS BIGINT) FROM (
		SELECT min(o.node) AS node, count(*) AS nodes FROM nodes n CROSS JOIN fact_outlines o
		WHERE o.node = n.id AND n.deactivated IS NULL AND ?1 IN ('', n.facts_environment) GROUP BY substr(o.outline, 1, 8)) AS alike
		CROSS JOIN facts f WHERE f.node = alike.node GROUP BY f.name ORDER BY f.name`, environment)
}

// HeldResource is a resource of a catalog. Its parameters are JSON, without Sensitive values.
type HeldResource struct{ Type, Title, Parameters string }

// ResourcesOf returns the resources that any of some nodes has. What they share is read once.
func (s *Store) ResourcesOf(ctx context.Context, nodes []string) ([]HeldResource, error) {
	listed, arg := s.sql().Texts("?1", nodes)
	return all(ctx, s.asking(), func(r *HeldResource) []any { return []any{&r.Type, &r.Title, &r.Parameters} },
		`SELECT type, title, parameters FROM resources WHERE id IN (SELECT resource FROM members WHERE bundle IN (
			SELECT bundle FROM holdings WHERE node IN (SELECT id FROM nodes WHERE name IN `+listed+`)))`, arg)
}
