package api

import (
	"crypto/x509"
	"net/http"
	"net/netip"
	"strings"

	"bunraku/internal/pki"
	"bunraku/internal/server/rules"
	"bunraku/internal/settings/setting"
)

// judge returns the name of the rule of the site's auth.conf that is about a call, or "", and whether it allows the call.
func (a *API) judge(c *call) (rule string, allowed bool) {
	if a.Auth == nil {
		return "", false
	}
	return a.Auth.Judge(rules.Request{
		Method: c.r.Method, Path: c.r.URL.Path, Params: c.params, Node: c.node,
		Extension: func(name string) (string, bool) { return a.extension(c.cert, name) },
	})
}

// checkAuth lets the site's auth.conf refuse what our own rules allow.
func (a *API) checkAuth(c *call) error {
	if rule, allowed := a.judge(c); rule != "" && !allowed {
		return c.forbidden("denied by the rule '" + rule + "' of auth.conf")
	}
	return nil
}

// readForm judges a call again, since its form may have parameters that a rule is about.
func (a *API) readForm(c *call, limit int64) error {
	if err := c.readForm(limit); err != nil || c.r.Method != http.MethodPost {
		return err
	}
	return a.checkAuth(c)
}

func (a *API) extension(cert *x509.Certificate, name string) (string, bool) {
	for _, e := range pki.Extensions(cert.Extensions) {
		if name == e.OID || name == e.Name || name == a.Catalogs.ExtensionName(e.OID) {
			return e.Value, true
		}
	}
	return "", false
}

// checkMount applies the allow and deny lines of fileserver.conf.
func (a *API) checkMount(c *call) error {
	mount, _, _ := strings.Cut(strings.TrimLeft(c.key, "/"), "/")
	remote, _ := netip.ParseAddrPort(c.r.RemoteAddr) // A TCP connection has one.
	allowed, err := rules.MountAllows(a.Settings.String(setting.FileServerConfig), mount, c.node, remote.Addr())
	if err == nil && !allowed {
		return c.forbidden("fileserver.conf does not allow " + c.node + " the mount " + mount)
	}
	return err
}
