package store

import (
	"context"
	"time"
)

// Authority is the CA itself. Its certificates, key and CRLs are PEM.
type Authority struct {
	// Chain starts with the certificate that signs.
	Chain, Key string
	// CRL is the signer's, and UpperCRLs are those of the rest of the chain.
	CRL, UpperCRLs string
	CRLChanged     time.Time
	// NextSerial is the counter of a CA that was taken over, kept to hand it back.
	NextSerial string
}

// Request is a request for a certificate that is not signed yet.
type Request struct {
	Name string
	DER  []byte
}

// Certificate is one that the CA issued. Serial is in hexadecimal.
type Certificate struct {
	Serial, Name string
	DER          []byte
	Revoked      bool
}

// Revocation is an entry of the CRL.
type Revocation struct {
	Serial string
	Time   time.Time
}

// Authority returns the CA, or ErrNotFound before the first start.
func (c conn) Authority(ctx context.Context) (Authority, error) {
	return one(ctx, c, func(a *Authority) []any {
		return []any{&a.Chain, &a.Key, &a.CRL, &a.UpperCRLs, instant{&a.CRLChanged}, &a.NextSerial}
	}, "SELECT chain, private_key, crl, upper_crls, crl_changed, next_serial FROM authority")
}

// PutAuthority stores the CA. The key of one that exists stays.
func (tx Tx) PutAuthority(ctx context.Context, a Authority) error {
	return tx.exec(ctx, `INSERT INTO authority (id, chain, private_key, crl, upper_crls, crl_changed, next_serial)
		VALUES (1, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (id) DO UPDATE
		SET chain = ?1, crl = ?3, upper_crls = ?4, crl_changed = ?5, next_serial = ?6`,
		a.Chain, a.Key, a.CRL, a.UpperCRLs, a.CRLChanged.UnixMicro(), a.NextSerial)
}

func requestColumns(r *Request) []any { return []any{&r.Name, &r.DER} }

// Request returns the request that waits under a name.
func (c conn) Request(ctx context.Context, name string) (Request, error) {
	return one(ctx, c, requestColumns, "SELECT name, der FROM requests WHERE name = ?1", name)
}

// Requests returns every request that waits.
func (c conn) Requests(ctx context.Context) ([]Request, error) {
	return all(ctx, c, requestColumns, "SELECT name, der FROM requests ORDER BY name")
}

// CountRequests returns how many requests wait.
func (c conn) CountRequests(ctx context.Context) (int, error) {
	return one(ctx, c, single[int], "SELECT COUNT(*) FROM requests")
}

// AddRequest stores a request, unless one of its name waits.
func (tx Tx) AddRequest(ctx context.Context, r Request) error {
	return tx.exec(ctx, "INSERT INTO requests (name, der) VALUES (?1, ?2) ON CONFLICT DO NOTHING", r.Name, r.DER)
}

// DeleteRequest drops a request, if there is one.
func (tx Tx) DeleteRequest(ctx context.Context, name string) error {
	return tx.exec(ctx, "DELETE FROM requests WHERE name = ?1", name)
}

const (
	selectIssued = `SELECT i.serial, i.name, i.der, r.serial IS NOT NULL FROM issued i LEFT JOIN revocations r ON r.serial = i.serial `
	selectHeld   = selectIssued + "JOIN holders h ON h.serial = i.serial "
)

func certificateColumns(c *Certificate) []any { return []any{&c.Serial, &c.Name, &c.DER, &c.Revoked} }

// Certificate returns the certificate that a name holds now.
func (c conn) Certificate(ctx context.Context, name string) (Certificate, error) {
	return one(ctx, c, certificateColumns, selectHeld+"WHERE h.name = ?1", name)
}

// Certificates returns the certificate that each name holds now.
func (c conn) Certificates(ctx context.Context) ([]Certificate, error) {
	return all(ctx, c, certificateColumns, selectHeld+"ORDER BY i.name")
}

// IssuedTo returns every certificate that a name has held.
func (c conn) IssuedTo(ctx context.Context, name string) ([]Certificate, error) {
	return all(ctx, c, certificateColumns, selectIssued+"WHERE i.name = ?1", name)
}

// AddCertificate records a certificate. If held, it becomes its name's own, and ends its request.
func (tx Tx) AddCertificate(ctx context.Context, c Certificate, held bool) error {
	if err := tx.exec(ctx, "INSERT INTO issued (serial, name, der) VALUES (?1, ?2, ?3)", c.Serial, c.Name, c.DER); err != nil || !held {
		return err
	}
	if err := tx.exec(ctx, "INSERT INTO holders (name, serial) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET serial = ?2", c.Name, c.Serial); err != nil {
		return err
	}
	return tx.DeleteRequest(ctx, c.Name)
}

// Release lets a name ask for a certificate again. What it held stays on record.
func (tx Tx) Release(ctx context.Context, name string) error {
	return tx.exec(ctx, "DELETE FROM holders WHERE name = ?1", name)
}

// AddRevocation revokes a serial number, unless it is already.
func (tx Tx) AddRevocation(ctx context.Context, r Revocation) error {
	return tx.exec(ctx, "INSERT INTO revocations (serial, revoked) VALUES (?1, ?2) ON CONFLICT DO NOTHING", r.Serial, r.Time.UnixMicro())
}

// Revocations returns the entries of the CRL.
func (c conn) Revocations(ctx context.Context) ([]Revocation, error) {
	return all(ctx, c, func(r *Revocation) []any { return []any{&r.Serial, instant{&r.Time}} },
		"SELECT serial, revoked FROM revocations ORDER BY revoked, serial")
}

// IsRevoked reports whether a serial number is revoked.
func (c conn) IsRevoked(ctx context.Context, serial string) (bool, error) {
	return c.exists(c.briefly(ctx), "SELECT 1 FROM revocations WHERE serial = ?1", serial)
}

// AddServerName records a name that some replica answers to.
func (s *Store) AddServerName(ctx context.Context, name string) error {
	_, err := s.write(ctx, "INSERT INTO server_names (name) VALUES (?1) ON CONFLICT DO NOTHING", name)
	return err
}

// IsServerName reports whether any replica has answered to a name.
func (c conn) IsServerName(ctx context.Context, name string) (bool, error) {
	return c.exists(ctx, "SELECT 1 FROM server_names WHERE name = ?1", name)
}
