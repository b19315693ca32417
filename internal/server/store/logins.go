package store

import (
	"context"
	"crypto/rand"
	"strings"
	"time"
)

// Login is a link to the console or, once that has been used, a browser's login. Only a digest of its token is stored.
type Login struct {
	// ID names it to an operator, and lets nobody in.
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	// Started says that the link has been used.
	Started bool `json:"started"`
}

const selectLogins = "SELECT id, name, created, expires, started FROM logins WHERE expires > ?1 "

func loginColumns(l *Login) []any {
	return []any{&l.ID, &l.Name, instant{&l.Created}, instant{&l.Expires}, &l.Started}
}

// NewLoginLink returns the token of a link that StartLogin takes once, until it expires.
func (s *Store) NewLoginLink(ctx context.Context, name string, now, expires time.Time) (string, error) {
	token, id := rand.Text(), strings.ToLower(rand.Text()[:8])
	return token, s.update(ctx, func(tx Tx) error {
		if err := tx.exec(ctx, "DELETE FROM logins WHERE expires <= ?1", now.UnixMicro()); err != nil {
			return err
		}
		return tx.exec(ctx, "INSERT INTO logins (digest, id, name, created, expires, started) VALUES (?1, ?2, ?3, ?4, ?5, FALSE)",
			digestOf(token), id, name, now.UnixMicro(), expires.UnixMicro())
	})
}

// StartLogin trades a link's token for a login's. A link that is unknown, used or expired is ErrNotFound.
func (s *Store) StartLogin(ctx context.Context, link string, now, expires time.Time) (string, error) {
	// Anyone may try a token, and a wrong one must not take a turn at writing.
	known, err := s.exists(ctx, "SELECT 1 FROM logins WHERE digest = ?1", digestOf(link))
	if err != nil {
		return "", err
	} else if !known {
		return "", ErrNotFound
	}
	token := rand.Text()
	changed, err := s.write(ctx, "UPDATE logins SET digest = ?2, expires = ?4, started = TRUE WHERE digest = ?1 AND NOT started AND expires > ?3",
		digestOf(link), digestOf(token), now.UnixMicro(), expires.UnixMicro())
	if err == nil && changed == 0 {
		return "", ErrNotFound
	}
	return token, err
}

// Login returns the started login that has a token, or ErrNotFound.
func (s *Store) Login(ctx context.Context, token string, now time.Time) (Login, error) {
	return one(ctx, s.conn, loginColumns, selectLogins+"AND started AND digest = ?2", now.UnixMicro(), digestOf(token))
}

// Logins returns the logins and links that have not expired, the oldest first.
func (s *Store) Logins(ctx context.Context, now time.Time) ([]Login, error) {
	return all(ctx, s.conn, loginColumns, selectLogins+"ORDER BY created, id", now.UnixMicro())
}

// RevokeLogin ends a login or link by its ID. One that is gone already is no error.
func (s *Store) RevokeLogin(ctx context.Context, id string) error {
	_, err := s.write(ctx, "DELETE FROM logins WHERE id = ?1", id)
	return err
}
