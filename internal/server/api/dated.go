package api

import (
	"errors"
	"strings"

	"bunraku/internal/server/store"
	"bunraku/internal/settings/setting"
)

// undate lets a certificate named YYYYMMDDhhmm-NAME, as a blueprint's agents have,
// speak for the node NAME if the setting allows that. A name that has a
// certificate of its own is never lent, so that no enrolled node can be imitated.
func (a *API) undate(c *call) error {
	date, name, _ := strings.Cut(c.node, "-")
	if len(date) != len("YYYYMMDDhhmm") || strings.Trim(date, "0123456789") != "" || name == "" ||
		len(c.key) != len(name) || strings.ToLower(c.key) != name || !a.Settings.Bool(setting.AllowDatedCertnames) {
		return nil
	}
	if _, err := a.Store.Certificate(c.ctx, name); err == nil {
		return c.forbidden(name + " has a certificate of its own")
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	c.node = c.key
	return nil
}
