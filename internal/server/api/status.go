package api

import (
	"context"
	"net/http"
	"time"

	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// health returns a status and Puppet Server's word for it. Without its database a replica can do nothing.
func (a *API) health(c *call) (int, string) {
	ctx, cancel := context.WithTimeout(c.ctx, 5*time.Second)
	defer cancel()
	if err := a.Store.Ping(ctx); err != nil {
		a.Log.Error("the database does not answer, or takes no write", "error", err)
		return http.StatusServiceUnavailable, "error"
	}
	return http.StatusOK, "running"
}

// isService reports whether a key is empty or one of Puppet Server's services.
func isService(key string) bool {
	return key == "" || key == "server" || key == "master" || key == "ca"
}

func (a *API) simpleStatus(c *call) error {
	if !isService(c.key) {
		return c.send(http.StatusNotFound, plainText, []byte("not found"))
	}
	status, state := a.health(c)
	return c.send(status, plainText, []byte(state))
}

func (a *API) services(c *call) error {
	if !isService(c.key) {
		return failure{http.StatusNotFound, "there is no such service"}
	}
	type service struct {
		Version       string   `json:"service_version"`
		StatusVersion int      `json:"service_status_version"`
		DetailLevel   string   `json:"detail_level"`
		State         string   `json:"state"`
		Status        struct{} `json:"status"`
		Alerts        []string `json:"active_alerts"`
	}
	status, state := a.health(c)
	each := service{Version: settings.Version(), StatusVersion: 1, DetailLevel: "info", State: state, Alerts: []string{}}
	if c.key != "" {
		return sendJSON(c, status, each)
	}
	return sendJSON(c, status, map[string]service{"server": each, "ca": each})
}

func (a *API) alive(c *call) error {
	status, _ := a.health(c)
	return sendJSON(c, status, map[string]bool{"is_alive": status == http.StatusOK})
}

func (a *API) environments(c *call) error {
	type described struct {
		ModulePath    []string `json:"modulepath"`
		Manifest      string   `json:"manifest"`
		Timeout       string   `json:"environment_timeout"`
		ConfigVersion string   `json:"config_version"`
	}
	all := map[string]map[string]described{}
	for _, name := range a.Environments.Names() {
		env, err := a.Settings.EnvironmentNamed(name)
		if err != nil {
			return err
		}
		all[name] = map[string]described{"settings": {env.ModulePath, env.Manifest, "unlimited", env.ConfigVersion}}
	}
	return sendJSON(c, http.StatusOK, struct {
		SearchPaths  []string                        `json:"search_paths"`
		Environments map[string]map[string]described `json:"environments"`
	}{a.Settings.List(setting.EnvironmentPath), all})
}
