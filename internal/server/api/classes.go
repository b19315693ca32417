package api

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"

	"bunraku/internal/server/ca"
	"bunraku/internal/server/classes"
	"bunraku/internal/server/code"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value/json"
)

// mayListClasses keeps ordinary nodes out, since a parameter's default may be a secret.
// Foreman's proxy has a certificate of the server's own name, or a rule in auth.conf.
func (a *API) mayListClasses(c *call) bool {
	_, byRule := a.judge(c)
	return byRule || ca.IsAdmin(c.cert) || c.node == a.Settings.String(setting.Certname)
}

func (a *API) environmentClasses(c *call) error {
	if !a.mayListClasses(c) {
		return c.forbidden("it needs pp_cli_auth, the server's own name, or a rule in auth.conf")
	}
	if err := c.readEnvironment(); err != nil {
		return err
	}
	var body []byte
	err := a.Environments.With(c.ctx, c.environment, func(d *code.Deployment) (err error) {
		const key = "classes"
		body = d.Listing(key)
		if body != nil {
			return nil
		}
		if body, err = json.Append(nil, classes.List(d.Site.Environment)); err == nil {
			d.KeepListing(key, body)
		}
		return err
	})
	if err != nil {
		return err
	}
	tag := fmt.Sprintf("%x", sha256.Sum256(body))
	c.w.Header().Set("ETag", tag)
	// A proxy may have quoted the tag, or added to it.
	if strings.Contains(c.r.Header.Get("If-None-Match"), tag) {
		return c.send(http.StatusNotModified, plainJSON, nil)
	}
	return c.sendPacked(plainJSON, c.pack(body))
}
