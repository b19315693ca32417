package api

import (
	"path"
	"slices"
	"strings"

	"bunraku/internal/server/ca"
)

const (
	caPrefix    = "/puppet-ca/v1/"
	agentPrefix = "/puppet/v3/"
)

// who says whom a route is for. Together they are Puppet Server's default auth.conf.
type who int

const (
	admin who = iota
	// itself is the node that the path ends with.
	itself
	anyNode
	// asker is an operator, a certificate in query_allowlist, or anyone at query_address.
	asker
	anyone
)

// refuses returns why a call is not allowed, or "".
func (w who) refuses(c *call) string {
	switch {
	case w == anyone:
		return ""
	case c.cert == nil:
		return "it needs a client certificate"
	case w == itself && c.key != c.node:
		return "the certificate is that of " + c.node
	case w == admin && !ca.IsAdmin(c.cert):
		return "the certificate lacks pp_cli_auth; " + operatorHint
	}
	return ""
}

const operatorHint = "'bunraku-server ca generate NAME --ca-client' makes an operator's"

// route is an endpoint. The rest of a request's path, after a slash, is its key.
type route struct {
	methods, path string
	who           who
	// reply is the media type that Accept must allow, or "" for any.
	reply  string
	handle func(*call) error
}

func (a *API) allRoutes() []route {
	return slices.Concat(a.caRoutes(), a.agentRoutes(), a.queryRoutes(), a.statusRoutes(), a.jobRoutes(), a.fleetRoutes())
}

func (a *API) caRoutes() []route {
	return []route{
		{"GET", caPrefix + "certificate", anyone, "", a.certificate},
		{"GET", caPrefix + "certificate_revocation_list/ca", anyone, "", a.crl},
		{"GET", caPrefix + "certificate_request", anyone, "", a.request},
		{"PUT", caPrefix + "certificate_request", anyone, "", a.submit},
		{"POST", caPrefix + "certificate_renewal", anyNode, "", a.renew},
		{"GET", caPrefix + "expirations", anyNode, "", a.expirations},
		{"GET", caPrefix + "certificate_status", admin, "", a.certificateStatus},
		{"PUT", caPrefix + "certificate_status", admin, "", a.changeStatus},
		{"DELETE", caPrefix + "certificate_status", admin, "", a.forget},
		{"GET", caPrefix + "certificate_statuses", admin, "", a.certificateStatuses},
		{"PUT", caPrefix + "clean", admin, "", a.clean},
		{"PUT", caPrefix + "certificate_revocation_list", admin, "", a.updateCRLs},
	}
}

func (a *API) agentRoutes() []route {
	return []route{
		{"GET POST", agentPrefix + "catalog", itself, richJSON, a.catalog},
		{"GET", agentPrefix + "node", itself, plainJSON, a.node},
		{"PUT", agentPrefix + "report", itself, plainJSON, a.report},
		{"PUT", agentPrefix + "facts", itself, plainJSON, a.facts},
		{"GET POST", agentPrefix + "file_metadata", anyNode, plainJSON, a.metadata},
		{"GET POST", agentPrefix + "file_metadatas", anyNode, plainJSON, a.listing},
		{"GET POST", agentPrefix + "file_content", anyNode, octets, a.content},
		{"GET HEAD POST", agentPrefix + "file_bucket_file", anyNode, octets, a.restore},
		{"PUT", agentPrefix + "file_bucket_file", anyNode, octets, a.backup},
		{"GET", agentPrefix + "environments", anyNode, "", a.environments},
		{"GET", agentPrefix + "environment_classes", anyNode, "", a.environmentClasses},
		{"GET", agentPrefix + "static_file_content", anyNode, "", unsupported("static catalogs")},
		{"GET HEAD POST PUT DELETE", agentPrefix + "tasks", anyNode, "", unsupported("tasks")},
	}
}

func (a *API) statusRoutes() []route {
	return []route{
		{"GET", "/status/v1/simple", anyone, "", a.simpleStatus},
		{"GET", "/status/v1/services", anyone, "", a.services},
		{"GET", agentPrefix + "status", anyone, "", a.alive},
	}
}

// route finds a call's route and key. ServeMux would redirect the double slash that bucket paths have.
func (a *API) route(c *call) *route {
	for i, r := range a.routes {
		rest, found := strings.CutPrefix(c.r.URL.Path, r.path)
		if found && (rest == "" || rest[0] == '/') && slices.Contains(strings.Fields(r.methods), c.r.Method) {
			c.endpoint, c.key = path.Base(strings.TrimSuffix(r.path, "/ca")), strings.TrimPrefix(rest, "/")
			return &a.routes[i]
		}
	}
	return nil
}
