package api

import (
	"net/http"
	"strings"

	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

const fleetPrefix = "/bunraku/v1/fleet/"

func (a *API) fleetRoutes() []route {
	return []route{
		{"GET", fleetPrefix + "nodes", asker, "", a.fleetNodes},
		{"GET", fleetPrefix + "exports", asker, "", a.fleetExports},
		{"GET", fleetPrefix + "capabilities", asker, "", a.fleetCapabilities},
	}
}

func (a *API) fleetNodes(c *call) error {
	if c.key == "" {
		return c.sendValue(a.Catalogs.Members(c.ctx))
	}
	if err := a.Catalogs.Queue.Enter(); err != nil { // The classifier is a process.
		return err
	}
	defer a.Catalogs.Queue.Leave()
	return c.sendValue(a.Catalogs.Member(c.ctx, c.key))
}

func (a *API) fleetExports(c *call) error { return c.sendValue(a.Catalogs.ExportsOf(c.ctx, c.key)) }

func (a *API) fleetCapabilities(c *call) error {
	parts := strings.SplitN(c.key, "/", 3)
	if len(parts) < 3 {
		return failure{http.StatusNotFound, "the path must end in ENVIRONMENT/TYPE/TITLE"}
	}
	return c.sendValue(a.Catalogs.CapabilitiesOf(c.ctx, parts[0], value.Ref{Type: parts[1], Title: parts[2]}))
}

func (c *call) sendValue(v value.Value, err error) error {
	if err != nil {
		return err
	}
	body, err := json.Append(nil, v)
	if err != nil {
		return err
	}
	return c.sendPacked(plainJSON, c.pack(body))
}
