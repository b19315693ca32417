package console

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"bunraku/internal/server/store"
)

// linkTTL is how long a link waits to be used.
const linkTTL = 10 * time.Minute

// maxForm bounds the body of a login, which anyone may send.
const maxForm = 4 << 10

// NewLoginLink returns a link that starts one login. Base is the console's URL, without a path.
func NewLoginLink(ctx context.Context, db *store.Store, base, name string) (string, error) {
	now := time.Now()
	token, err := db.NewLoginLink(ctx, name, now, now.Add(linkTTL))
	return base + "/login?token=" + token, err
}

// cookie has the prefix __Host- where it can, so that no other host of the domain can set it.
func (c *Console) cookie(token string, maxAge int) *http.Cookie {
	name := "bunraku"
	if c.Secure {
		name = "__Host-bunraku"
	}
	// Lax lets a link that a colleague has shared open at once.
	return &http.Cookie{Name: name, Value: token, Path: "/", MaxAge: maxAge, Secure: c.Secure, HttpOnly: true, SameSite: http.SameSiteLaxMode}
}

// proxyUser returns the user whom a trusted proxy names, or "".
func (r *request) proxyUser() string {
	peer, err := netip.ParseAddrPort(r.http.RemoteAddr)
	users := r.http.Header.Values(r.ProxyHeader)
	// With two, the proxy has added its own to one that the browser sent.
	if err != nil || len(users) != 1 || !slices.ContainsFunc(r.Proxies, func(p netip.Prefix) bool { return p.Contains(peer.Addr().Unmap()) }) {
		return ""
	}
	// A web page in a browser on the proxy's machine could point its own name here, and then send any header.
	host := (&url.URL{Host: r.http.Host}).Hostname()
	_, err = netip.ParseAddr(host)
	if err != nil && host != "localhost" && !strings.EqualFold(host, r.Host) {
		return ""
	}
	return strings.TrimSpace(users[0])
}

// loggedIn lets only those through who have a login. It asks the database each time, so a revoked one ends at once on every replica.
func loggedIn(serve func(*request) error) func(*request) error {
	return func(r *request) error {
		r.Login.Name = r.proxyUser()
		if r.Login.Name != "" {
			return serve(r)
		}
		cookie, err := r.http.Cookie(r.cookie("", 0).Name)
		if err != nil {
			return showLogin(r, http.StatusUnauthorized, loginView{})
		}
		r.Login, err = r.Store.Login(r.ctx, cookie.Value, r.now)
		if errors.Is(err, store.ErrNotFound) {
			return showLogin(r, http.StatusUnauthorized, loginView{Problem: "Your login has expired or was revoked."})
		} else if err != nil {
			return err
		}
		return serve(r)
	}
}

type loginView struct{ Token, Problem string }

func showLogin(r *request, status int, view loginView) error {
	return renderStatus(r, status, "login", "Log in", view)
}

// offerLogin only shows a button, so that a chat program that previews the link does not use it up.
func offerLogin(r *request) error {
	return showLogin(r, http.StatusOK, loginView{Token: r.Param("token")})
}

func logIn(r *request) error {
	r.http.Body = http.MaxBytesReader(r.w, r.http.Body, maxForm)
	token, err := r.Store.StartLogin(r.ctx, r.http.PostFormValue("token"), r.now, r.now.Add(r.LoginTTL))
	if errors.Is(err, store.ErrNotFound) {
		return showLogin(r, http.StatusUnauthorized, loginView{Problem: "This link has been used, or has expired."})
	} else if err != nil {
		return err
	}
	login, err := r.Store.Login(r.ctx, token, r.now)
	if err != nil {
		return err
	}
	r.Log.Info("logged in to the console", "name", login.Name, "id", login.ID, "from", r.http.RemoteAddr)
	http.SetCookie(r.w, r.cookie(token, int(r.LoginTTL.Seconds())))
	http.Redirect(r.w, r.http, "/", http.StatusSeeOther)
	return nil
}

func logOut(r *request) error {
	if err := r.Store.RevokeLogin(r.ctx, r.Login.ID); err != nil {
		return err
	}
	http.SetCookie(r.w, r.cookie("", -1))
	http.Redirect(r.w, r.http, "/login", http.StatusSeeOther)
	return nil
}
