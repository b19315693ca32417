package client

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/pki"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

const (
	altNamesOID     = "2.5.29.17"
	extensionsOID   = "1.2.840.113549.1.9.14"
	wantsRenewalOID = pki.AuthorizationArc + "2"
)

// The structures of PKCS #10. Package x509 cannot write an attribute whose
// value is text, such as a challenge password.
type (
	attribute struct {
		Type   asn1.ObjectIdentifier
		Values []asn1.RawValue `asn1:"set"`
	}
	requestInfo struct {
		Version            int
		Subject, PublicKey asn1.RawValue
		Attributes         []attribute `asn1:"tag:0,set"`
	}
	signedRequest struct {
		Info      requestInfo
		Algorithm pkix.AlgorithmIdentifier
		Signature asn1.BitString
	}
)

// newRequest returns a certificate request in DER.
func (s SSL) newRequest(key crypto.Signer) ([]byte, error) {
	template := &x509.CertificateRequest{Subject: pkix.Name{CommonName: s.name()}, SignatureAlgorithm: x509.SHA256WithRSA}
	if _, isEC := key.(*ecdsa.PrivateKey); isEC {
		template.SignatureAlgorithm = x509.ECDSAWithSHA256
	}
	if err := s.addAltNames(template); err != nil {
		return nil, err
	}
	attributes, err := s.readAttributes(template)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificateRequest(rand.Reader, template, key)
	if err != nil {
		return nil, err
	}
	var request signedRequest
	if _, err := asn1.Unmarshal(der, &request); err != nil {
		return nil, err
	}
	request.Info.Attributes = append(request.Info.Attributes, attributes...)
	info, err := asn1.Marshal(request.Info)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(info)
	signature, err := key.Sign(rand.Reader, digest[:], crypto.SHA256)
	if err != nil {
		return nil, err
	}
	request.Signature = asn1.BitString{Bytes: signature, BitLength: 8 * len(signature)}
	return asn1.Marshal(request)
}

func (s SSL) addAltNames(template *x509.CertificateRequest) error {
	names := strings.FieldsFunc(s.Settings.String(setting.DNSAltNames), func(r rune) bool { return r == ',' || r == ' ' })
	if len(names) == 0 {
		return nil
	}
	for _, name := range append(names, s.name()) {
		if text, isAddress := strings.CutPrefix(name, "IP:"); isAddress {
			address := net.ParseIP(text)
			if address == nil {
				return fmt.Errorf("dns_alt_names has '%s', which is not an IP address", name)
			}
			template.IPAddresses = append(template.IPAddresses, address)
		} else if name = strings.TrimPrefix(name, "DNS:"); !slices.Contains(template.DNSNames, name) {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return nil
}

// readAttributes adds the extensions of csr_attributes to template, and returns its attributes.
func (s SSL) readAttributes(template *x509.CertificateRequest) ([]attribute, error) {
	path := s.Settings.String(setting.CSRAttributes)
	text, err := os.ReadFile(path)
	if err != nil && !isMissing(err) {
		return nil, err
	}
	parsed, err := yaml.Parse(&diag.Source{Name: path, Text: string(text)})
	if err != nil {
		return nil, err
	}
	custom, extensions, err := sections(parsed)
	if s.Settings.Duration(setting.HostCertRenewalInterval) > 0 {
		custom = custom.Clone().SetField(wantsRenewalOID, value.String("true"))
	}
	var asked []pkix.Extension
	if err == nil {
		asked, err = encodeEntries(custom, "")
	}
	if err == nil {
		template.ExtraExtensions, err = encodeEntries(extensions, "utf8")
	}
	if err != nil {
		return nil, fmt.Errorf("invalid CSR attributes in %s: %w", path, err)
	}
	attributes := make([]attribute, len(asked))
	for i, entry := range asked {
		attributes[i] = attribute{Type: entry.Id, Values: []asn1.RawValue{{FullBytes: entry.Value}}}
	}
	return attributes, nil
}

func sections(file value.Value) (custom, extensions *value.Hash, err error) {
	top, isHash := file.(*value.Hash)
	if !isHash && value.Truthy(file) {
		return nil, nil, fmt.Errorf("expected a hash, not %s", file.Kind())
	}
	for key, content := range top.All() {
		section, isHash := content.(*value.Hash)
		switch {
		case !isHash && content != value.Undef:
			return nil, nil, fmt.Errorf("%s must be a hash", key)
		case key == value.String("custom_attributes"):
			custom = section
		case key == value.String("extension_requests"):
			extensions = section
		default:
			return nil, nil, fmt.Errorf("unexpected key '%s': expected custom_attributes or extension_requests", key)
		}
	}
	return custom, extensions, nil
}

func encodeEntries(entries *value.Hash, stringType string) ([]pkix.Extension, error) {
	var encoded []pkix.Extension
	for name, content := range entries.All() {
		oid, err := parseOID(name.String())
		if err != nil {
			return nil, err
		}
		der, err := asn1.MarshalWithParams(content.String(), stringType)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		encoded = append(encoded, pkix.Extension{Id: oid, Value: der})
	}
	return encoded, nil
}

func parseOID(name string) (asn1.ObjectIdentifier, error) {
	dotted := pki.OID(name)
	switch dotted {
	case "challengePassword":
		dotted = "1.2.840.113549.1.9.7"
	case "unstructuredName":
		dotted = "1.2.840.113549.1.9.2"
	case altNamesOID, "subjectAltName", extensionsOID, "extReq":
		return nil, fmt.Errorf("'%s' cannot be given here; use extension_requests and the setting dns_alt_names", name)
	}
	var oid asn1.ObjectIdentifier
	for part := range strings.SplitSeq(dotted, ".") {
		n, err := strconv.ParseUint(part, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("'%s' is neither an OID nor a known short name", name)
		}
		oid = append(oid, int(n))
	}
	return oid, nil
}
