package ca

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"

	"bunraku/internal/pki"
	"bunraku/internal/server/store"
)

// Revoke revokes every certificate that a name has held, since a renewal leaves the old one valid.
func (a *Authority) Revoke(ctx context.Context, name string) error {
	refusals, err := a.RevokeEach(ctx, []string{name})
	return cmp.Or(err, refusals[name])
}

// RevokeEach is Revoke for many names. It returns the Refusal of each that has never had a certificate.
func (a *Authority) RevokeEach(ctx context.Context, names []string) (map[string]error, error) {
	return a.withdraw(ctx, names, func(tx store.Tx, name string) (bool, error) {
		revoked, err := a.revoke(ctx, tx, name)
		if err == nil && !revoked {
			return false, refuse("Could not find certificate for %s", name)
		}
		return revoked, err
	})
}

// CleanEach revokes and forgets some names. It returns the Refusal of each that has neither a certificate nor a request.
func (a *Authority) CleanEach(ctx context.Context, names []string) (map[string]error, error) {
	return a.withdraw(ctx, names, func(tx store.Tx, name string) (bool, error) {
		if err := forget(ctx, tx, name); err != nil {
			return false, err
		}
		return a.revoke(ctx, tx, name)
	})
}

// Forget drops a name's certificate and request, so that it can enrol again. Its certificates stay valid.
func (a *Authority) Forget(ctx context.Context, name string) error {
	return a.store.Exclusively(ctx, func(tx store.Tx) error { return forget(ctx, tx, name) })
}

func forget(ctx context.Context, tx store.Tx, name string) error {
	if _, err := status(ctx, tx, name); errors.Is(err, store.ErrNotFound) {
		return refuse("Could not find a certificate or request for %s", name)
	} else if err != nil {
		return err
	}
	return errors.Join(tx.Release(ctx, name), tx.DeleteRequest(ctx, name))
}

// withdraw changes each name once, in one transaction, and goes on after a Refusal. The CRL lists every
// revocation there has been, so it is signed once at the end, if any change revoked something.
func (a *Authority) withdraw(ctx context.Context, names []string, change func(store.Tx, string) (revoked bool, err error)) (map[string]error, error) {
	refusals := map[string]error{}
	err := a.store.Exclusively(ctx, func(tx store.Tx) error {
		outdated := false
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			revoked, err := change(tx, name)
			_, refused := errors.AsType[Refusal](err)
			if refused {
				refusals[name] = err
			} else if err != nil {
				return err
			}
			outdated = outdated || revoked
		}
		if !outdated {
			return nil
		}
		stored, err := tx.Authority(ctx)
		if err != nil {
			return err
		}
		return a.publish(ctx, tx, stored)
	})
	return refusals, err
}

// revoke reports whether the name has ever had a certificate.
func (a *Authority) revoke(ctx context.Context, tx store.Tx, name string) (bool, error) {
	issued, err := tx.IssuedTo(ctx, name)
	for _, cert := range issued {
		if err := tx.AddRevocation(ctx, store.Revocation{Serial: cert.Serial, Time: a.opts.Now()}); err != nil {
			return false, err
		}
	}
	return len(issued) > 0, err
}

// publish stores the CA with the CRL that follows its last.
func (a *Authority) publish(ctx context.Context, tx store.Tx, stored store.Authority) error {
	revocations, err := tx.Revocations(ctx)
	if err != nil {
		return err
	}
	now := a.opts.Now()
	// An agent fails once its CRL expires, and by default never fetches another.
	list := &x509.RevocationList{Number: big.NewInt(1), ThisUpdate: now.Add(-day), NextUpdate: now.Add(lifetime)}
	if last, err := parseCRLs(stored.CRL); err == nil && len(last) > 0 {
		list.Number.Add(list.Number, numberOf(last[0]))
	}
	for _, r := range revocations {
		serial, _ := new(big.Int).SetString(r.Serial, 16)
		list.RevokedCertificateEntries = append(list.RevokedCertificateEntries, x509.RevocationListEntry{SerialNumber: serial, RevocationTime: r.Time})
	}
	der, err := x509.CreateRevocationList(rand.Reader, list, a.chain[0], a.key)
	if err != nil {
		return fmt.Errorf("cannot sign the CRL: %w", err)
	}
	stored.CRL, stored.CRLChanged = pki.Encode(pki.CRLBlock, der), now
	return tx.PutAuthority(ctx, stored)
}

// CRL returns the CRL of each CA of the chain as PEM, and when one last changed.
func (a *Authority) CRL(ctx context.Context) (string, time.Time, error) {
	stored, err := a.store.Authority(ctx)
	return stored.CRL + stored.UpperCRLs, stored.CRLChanged, err
}

// CRLs returns the CRL of each CA of the chain.
func (a *Authority) CRLs(ctx context.Context) ([]*x509.RevocationList, error) {
	text, _, err := a.CRL(ctx)
	if err != nil {
		return nil, err
	}
	return parseCRLs(text)
}

// UpdateCRLs takes later CRLs of the CAs above the signer, as PEM.
func (a *Authority) UpdateCRLs(ctx context.Context, text string) error {
	offered, err := parseCRLs(text)
	if err != nil || len(offered) == 0 {
		return Refusal("The body must be one or more CRLs, as PEM")
	}
	return a.store.Exclusively(ctx, func(tx store.Tx) error {
		stored, err := tx.Authority(ctx)
		if err != nil {
			return err
		}
		if stored.UpperCRLs, err = a.upperCRLs(stored.UpperCRLs, offered); err != nil {
			return err
		}
		stored.CRLChanged = a.opts.Now()
		return tx.PutAuthority(ctx, stored)
	})
}

// upperCRLs returns the latest CRL of each CA above the signer, of those kept and those offered.
func (a *Authority) upperCRLs(kept string, offered []*x509.RevocationList) (string, error) {
	lists, err := parseCRLs(kept)
	if err != nil {
		return "", err
	}
	lists = append(lists, offered...)
	text := ""
	for _, issuer := range a.chain[1:] {
		latest := latestOf(issuer, lists)
		if latest == nil {
			return "", refuse("There is no CRL of %s", issuer.Subject)
		}
		text += pki.Encode(pki.CRLBlock, latest.Raw)
	}
	return text, nil
}

func latestOf(issuer *x509.Certificate, lists []*x509.RevocationList) (latest *x509.RevocationList) {
	for _, list := range lists {
		if list.CheckSignatureFrom(issuer) == nil && (latest == nil || numberOf(list).Cmp(numberOf(latest)) > 0) {
			latest = list
		}
	}
	return latest
}

func numberOf(list *x509.RevocationList) *big.Int {
	if list.Number == nil {
		return new(big.Int)
	}
	return list.Number
}

func parseCRLs(text string) ([]*x509.RevocationList, error) {
	var lists []*x509.RevocationList
	for _, der := range pki.Blocks(pki.CRLBlock, text) {
		list, err := x509.ParseRevocationList(der)
		if err != nil {
			return nil, err
		}
		lists = append(lists, list)
	}
	return lists, nil
}
