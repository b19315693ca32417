package ca

import (
	"cmp"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"math/big"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"bunraku/internal/pki"
	"bunraku/internal/server/store"
)

// serverTTL is the life of a server's own certificate, which is replaced half way.
const serverTTL = 30 * day

// subject is what a certificate says of its holder.
type subject struct {
	name       string
	key        crypto.PublicKey
	dns        []string // the name first
	ips        []net.IP
	extensions []pkix.Extension
}

func subjectOf(name string, key crypto.PublicKey, dns []string, ips []net.IP, extensions []pkix.Extension) subject {
	who := subject{name: name, key: key, dns: []string{name}, ips: ips}
	for _, other := range dns {
		if other = strings.ToLower(other); !slices.Contains(who.dns, other) {
			who.dns = append(who.dns, other)
		}
	}
	who.extensions = slices.DeleteFunc(slices.Clone(extensions), func(e pkix.Extension) bool { return !pki.IsPuppets(e) })
	return who
}

// subjectNamed reads other names as the setting dns_alt_names has them, perhaps after DNS: or IP:.
func subjectNamed(name string, key crypto.PublicKey, others []string) (subject, error) {
	var dns []string
	var ips []net.IP
	for _, other := range others {
		address, isAddress := strings.CutPrefix(other, "IP:")
		if ip := net.ParseIP(address); ip != nil {
			ips = append(ips, ip)
		} else if isAddress {
			return subject{}, refuse("%q is not an IP address", address)
		} else {
			dns = append(dns, strings.TrimPrefix(other, "DNS:"))
		}
	}
	return subjectOf(name, key, dns, ips, nil), CheckName(name)
}

func (s subject) hasAltNames() bool { return len(s.dns) > 1 || len(s.ips) > 0 }

func (s subject) altNames() []string {
	var names []string
	for _, name := range s.dns {
		names = append(names, "DNS:"+name)
	}
	for _, ip := range s.ips {
		names = append(names, "IP:"+ip.String())
	}
	return names
}

// newSerial is random, and above any that a Puppet CA will count to, so the
// two may issue side by side. It fits the 64 bits that Puppet's tools expect.
func newSerial() *big.Int {
	floor := big.NewInt(1 << 62)
	n, _ := rand.Int(rand.Reader, floor) // this Reader does not fail
	return n.Add(n, floor)
}

func serialOf(cert *x509.Certificate) string { return cert.SerialNumber.Text(16) }

func (a *Authority) certify(who subject, ttl time.Duration, uses ...x509.ExtKeyUsage) (*x509.Certificate, error) {
	now := a.opts.Now()
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		SerialNumber: newSerial(), Subject: pkix.Name{CommonName: who.name},
		NotBefore: now.Add(-day), NotAfter: now.Add(ttl), // a day early, for clocks that are behind
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment, ExtKeyUsage: uses,
		DNSNames: who.dns, IPAddresses: who.ips, ExtraExtensions: who.extensions,
	}, a.chain[0], who.key, a.key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

// issue makes a certificate its name's own, and returns it as PEM.
func (a *Authority) issue(ctx context.Context, tx store.Tx, who subject, ttl time.Duration) (string, error) {
	cert, err := a.certify(who, ttl, x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth)
	if err != nil {
		return "", err
	}
	return pki.Encode(pki.CertificateBlock, cert.Raw), tx.AddCertificate(ctx, store.Certificate{Serial: serialOf(cert), Name: who.name, DER: cert.Raw}, true)
}

// Sign signs the request that waits under a name. A ttl of 0 is the CA's own.
func (a *Authority) Sign(ctx context.Context, name string, ttl time.Duration) error {
	return a.store.Exclusively(ctx, func(tx store.Tx) error {
		request, err := tx.Request(ctx, name)
		if errors.Is(err, store.ErrNotFound) {
			return refuse("Could not find certificate request for %s", name)
		} else if err != nil {
			return err
		}
		who, err := a.vet(name, request.DER)
		if err == nil {
			_, err = a.issue(ctx, tx, who, cmp.Or(ttl, a.opts.TTL))
		}
		return err
	})
}

// Generate makes a key and its certificate. They go to keep as PEM, and the
// certificate is issued only if that succeeds. An admin may manage the CA.
func (a *Authority) Generate(ctx context.Context, name string, altNames []string, admin bool, keep func(key, cert string) error) error {
	key, err := a.opts.NewKey()
	if err != nil {
		return err
	}
	keyPEM, err := pki.EncodeKey(key)
	if err != nil {
		return err
	}
	who, err := subjectNamed(name, key.Public(), altNames)
	if err != nil {
		return err
	}
	if admin {
		who.extensions = append(who.extensions, adminExtension())
	}
	return a.store.Exclusively(ctx, func(tx store.Tx) error {
		if err := checkVacant(ctx, tx, who); err != nil {
			return err
		}
		cert, err := a.issue(ctx, tx, who, a.opts.TTL)
		if err != nil {
			return err
		}
		return keep(keyPEM, cert)
	})
}

// Renew returns a later certificate, as PEM, for one that Admit has let in.
// Within a day of the last, it returns that, so that asking costs no space.
func (a *Authority) Renew(ctx context.Context, old *x509.Certificate) (renewed string, err error) {
	name := old.Subject.CommonName
	err = a.store.Exclusively(ctx, func(tx store.Tx) error {
		held, err := tx.Certificate(ctx, name)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		latest, err := x509.ParseCertificate(held.DER)
		if err != nil || held.Revoked || !pki.SamePublicKey(latest.PublicKey, old.PublicKey) {
			return refuse("The CA has no valid certificate for %s with this key", name)
		}
		if gain := a.opts.Now().Add(a.opts.TTL).Sub(latest.NotAfter); gain < min(day, a.opts.TTL/10) {
			renewed = pki.Encode(pki.CertificateBlock, held.DER)
			return nil
		}
		renewed, err = a.issue(ctx, tx, subjectOf(name, latest.PublicKey, latest.DNSNames, latest.IPAddresses, latest.Extensions), a.opts.TTL)
		return err
	})
	return renewed, err
}

// ServerCertificate returns the source of a server's own certificate, for TLS.
// Its key is only ever in memory, and it is no client's, so a replica has
// nothing to keep and an agent on the same machine may have the same name.
func (a *Authority) ServerCertificate(ctx context.Context, name string, altNames []string) (func(*tls.ClientHelloInfo) (*tls.Certificate, error), error) {
	key, err := pki.NewKey("ec", 0, "prime256v1")
	if err != nil {
		return nil, err
	}
	// The name is among the others too, since one that is an IP address counts only as that.
	who, err := subjectNamed(name, key.Public(), append([]string{name}, altNames...))
	if err != nil {
		return nil, err
	}
	// Ruby takes a DNS name that is spelt as an address for that address.
	for _, alt := range who.altNames() {
		_, name, _ := strings.Cut(alt, ":")
		if err := a.store.AddServerName(ctx, name); err != nil {
			return nil, err
		}
	}
	var mutex sync.Mutex
	var current *tls.Certificate
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if current == nil || current.Leaf.NotAfter.Sub(a.opts.Now()) < serverTTL/2 {
			leaf, err := a.certify(who, serverTTL, x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth)
			if err != nil {
				return nil, err
			}
			current = &tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: key, Leaf: leaf}
			for _, cert := range a.chain[:len(a.chain)-1] {
				current.Certificate = append(current.Certificate, cert.Raw)
			}
		}
		return current, nil
	}, nil
}
