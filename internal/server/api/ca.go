package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"bunraku/internal/server/ca"
	"bunraku/internal/settings/setting"
)

func (a *API) certificate(c *call) error {
	if c.key == "ca" {
		return c.sendText(a.CA.Chain(), nil)
	}
	if err := ca.CheckName(c.key); err != nil {
		return err
	}
	return c.sendText(a.CA.Certificate(c.ctx, c.key))
}

func (a *API) crl(c *call) error {
	text, changed, err := a.CA.CRL(c.ctx)
	// The header counts whole seconds, so a change within the one that it names may be news.
	if since, _ := http.ParseTime(c.r.Header.Get("If-Modified-Since")); err == nil && changed.Before(since) {
		return c.send(http.StatusNotModified, plainText, nil)
	}
	return c.sendText(text, err)
}

func (a *API) request(c *call) error {
	if err := ca.CheckName(c.key); err != nil {
		return err
	}
	return c.sendText(a.CA.Request(c.ctx, c.key))
}

func (a *API) submit(c *call) error {
	body, err := c.body(smallBody)
	if err != nil {
		return err
	}
	signed, err := a.CA.Submit(c.ctx, c.key, string(body))
	if signed && err == nil {
		a.Log.Info("autosigned a certificate", "name", c.key)
	}
	return c.sendText("", err)
}

func (a *API) renew(c *call) error {
	if !a.Settings.Bool(setting.AllowAutoRenewal) {
		return failure{http.StatusNotFound, "This CA does not renew certificates"}
	}
	return c.sendText(a.CA.Renew(c.ctx, c.cert))
}

func (a *API) expirations(c *call) error {
	lists, err := a.CA.CRLs(c.ctx)
	if err != nil {
		return err
	}
	certs, crls := map[string]string{}, map[string]string{}
	for _, cert := range a.CA.Certificates() {
		certs[cert.Subject.CommonName] = cert.NotAfter.Format(ca.TimeLayout)
	}
	for _, list := range lists {
		crls[list.Issuer.CommonName] = list.NextUpdate.Format(ca.TimeLayout)
	}
	return sendJSON(c, http.StatusOK, map[string]map[string]string{"ca-certs": certs, "crls": crls})
}

func (a *API) certificateStatus(c *call) error {
	status, err := a.CA.Status(c.ctx, c.key)
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, status)
}

func (a *API) certificateStatuses(c *call) error {
	list, err := a.CA.List(c.ctx, c.params.Get("state"))
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, list)
}

func (a *API) changeStatus(c *call) error {
	change, err := decode[struct {
		State string `json:"desired_state"`
		TTL   uint32 `json:"cert_ttl"`
	}](c.body(smallBody))
	if err != nil {
		return err
	}
	if _, err := a.CA.Status(c.ctx, c.key); err != nil {
		return err
	}
	switch change.State {
	case ca.Signed:
		err = a.CA.Sign(c.ctx, c.key, time.Duration(change.TTL)*time.Second)
	case ca.Revoked:
		err = a.CA.Revoke(c.ctx, c.key)
	default:
		return badRequest("desired_state must be signed or revoked")
	}
	if refusal, refused := errors.AsType[ca.Refusal](err); refused {
		return failure{http.StatusConflict, string(refusal)}
	}
	return c.sendNothing(err)
}

func (a *API) forget(c *call) error {
	if _, err := a.CA.Status(c.ctx, c.key); err != nil {
		return err
	}
	return c.sendNothing(a.CA.Forget(c.ctx, c.key))
}

func (a *API) clean(c *call) error {
	request, err := decode[struct{ Certnames []string }](c.body(c.maxBody))
	if err != nil {
		return err
	}
	refusals, err := a.CA.CleanEach(c.ctx, request.Certnames)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(request.Certnames, func(name string) bool { return refusals[name] == nil })
	if len(missing) > 0 {
		return c.sendText("The following certs do not exist and cannot be revoked: "+strings.Join(missing, ", "), nil)
	}
	return c.sendText("Successfully cleaned all certs.", nil)
}

func (a *API) updateCRLs(c *call) error {
	if c.key != "" {
		return c.forbidden("no rule allows it")
	}
	body, err := c.body(c.maxBody)
	if err != nil {
		return err
	}
	return c.sendText("Successfully updated CRLs.", a.CA.UpdateCRLs(c.ctx, string(body)))
}
