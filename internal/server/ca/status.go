package ca

import (
	"context"
	"crypto/x509"
	"errors"
	"math/big"
	"strings"

	"bunraku/internal/pki"
	"bunraku/internal/server/store"
)

// The states of a name.
const (
	Requested = "requested"
	Signed    = "signed"
	Revoked   = "revoked"
)

// TimeLayout is how Puppet Server's CA writes a time.
const TimeLayout = "2006-01-02T15:04:05MST"

// Status describes a request or certificate, in the form of Puppet Server's API.
type Status struct {
	Name          string            `json:"name"`
	State         string            `json:"state"`
	Fingerprint   string            `json:"fingerprint"`
	Fingerprints  map[string]string `json:"fingerprints"`
	DNSAltNames   []string          `json:"dns_alt_names"`
	AltNames      []string          `json:"subject_alt_names"`
	Authorization map[string]string `json:"authorization_extensions"`
	Serial        *big.Int          `json:"serial_number,omitempty"`
	NotBefore     string            `json:"not_before,omitempty"`
	NotAfter      string            `json:"not_after,omitempty"`
}

func stateOf(held store.Certificate) string {
	if held.Revoked {
		return Revoked
	}
	return Signed
}

func describe(who subject, state string, der []byte) Status {
	s := Status{Name: who.name, State: state, Fingerprint: pki.Fingerprint(der), AltNames: who.altNames(), Authorization: map[string]string{}}
	s.Fingerprints, s.DNSAltNames = map[string]string{"SHA256": s.Fingerprint, "default": s.Fingerprint}, s.AltNames[:len(who.dns)]
	for _, e := range pki.Extensions(who.extensions) {
		if strings.HasPrefix(e.OID, pki.AuthorizationArc) {
			s.Authorization[e.Name] = e.Value
		}
	}
	return s
}

func describeRequest(r store.Request) (Status, error) {
	request, err := x509.ParseCertificateRequest(r.DER)
	if err != nil {
		return Status{}, err
	}
	return describe(subjectOf(r.Name, nil, request.DNSNames, request.IPAddresses, request.Extensions), Requested, r.DER), nil
}

func describeCertificate(held store.Certificate) (Status, error) {
	cert, err := x509.ParseCertificate(held.DER)
	if err != nil {
		return Status{}, err
	}
	s := describe(subjectOf(held.Name, nil, cert.DNSNames, cert.IPAddresses, cert.Extensions), stateOf(held), held.DER)
	s.Serial, s.NotBefore, s.NotAfter = cert.SerialNumber, cert.NotBefore.Format(TimeLayout), cert.NotAfter.Format(TimeLayout)
	return s, nil
}

// Status describes a name's certificate, or else its request, or returns store.ErrNotFound.
func (a *Authority) Status(ctx context.Context, name string) (Status, error) {
	return status(ctx, a.store, name)
}

func status(ctx context.Context, db records, name string) (Status, error) {
	if held, err := db.Certificate(ctx, name); err == nil {
		return describeCertificate(held)
	} else if !errors.Is(err, store.ErrNotFound) {
		return Status{}, err
	}
	request, err := db.Request(ctx, name)
	if err != nil {
		return Status{}, err
	}
	return describeRequest(request)
}

// List describes the requests and then the certificates that are in a state, or in any if that is "".
func (a *Authority) List(ctx context.Context, state string) ([]Status, error) {
	requests, err := a.store.Requests(ctx)
	if err != nil {
		return nil, err
	}
	var certificates []store.Certificate
	if state != Requested {
		certificates, err = a.store.Certificates(ctx)
	}
	list := []Status{}
	add := func(s Status, failure error) {
		if err = errors.Join(err, failure); state == "" || state == s.State {
			list = append(list, s)
		}
	}
	for _, request := range requests {
		add(describeRequest(request))
	}
	for _, held := range certificates {
		add(describeCertificate(held))
	}
	return list, err
}
