package compile

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"

	"bunraku/internal/lang/loader"
	"bunraku/internal/pki"
	"bunraku/internal/settings"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// RemoteTrust returns the $trusted of a node that has shown a certificate. Names are a site's own for its extensions.
func RemoteTrust(cert *x509.Certificate, names map[string]string) *value.Hash {
	extensions := value.NewHash(0)
	for _, e := range pki.Extensions(cert.Extensions) {
		extensions.SetField(cmp.Or(names[e.OID], e.Name), value.String(e.Value))
	}
	return LocalTrust(cert.Subject.CommonName).SetField("authenticated", value.String("remote")).SetField("extensions", extensions)
}

// ReadExtensionNames reads custom_trusted_oid_mapping.yaml, if there is one.
func ReadExtensionNames(path string) (map[string]string, error) {
	source, err := loader.ReadSource(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	parsed, err := yaml.Parse(source)
	if err != nil {
		return nil, err
	}
	mapping, ok := field(parsed, "oid_mapping").(*value.Hash)
	if !ok {
		return nil, fmt.Errorf("%s must have a hash named oid_mapping", path)
	}
	names := map[string]string{}
	for oid, entry := range mapping.All() {
		if names[oid.String()] = field(entry, "shortname").String(); names[oid.String()] == "" {
			return nil, fmt.Errorf("%s gives %s no shortname", path, oid)
		}
	}
	return names, nil
}

func field(v value.Value, name string) value.Value {
	hash, _ := v.(*value.Hash)
	found, _ := hash.Field(name)
	return found
}

// ServerFacts gives the machine's first address of each family that is not its own or its link's alone.
func ServerFacts(s *settings.Settings) *value.Hash {
	all := value.NewHash(4).
		SetField("serverversion", value.String(s.Release().Version)).
		SetField("servername", value.String(settings.Hostname("/").FQDN()))
	if implementation := s.Implementation(); implementation != "" {
		all.SetField("serverimplementation", value.String(implementation))
	}
	addresses, _ := net.InterfaceAddrs() // a machine may have none
	for _, address := range addresses {
		network, ok := address.(*net.IPNet)
		if !ok || !network.IP.IsGlobalUnicast() {
			continue
		}
		name := "serverip"
		if network.IP.To4() == nil {
			name = "serverip6"
		}
		if _, known := all.Field(name); !known {
			all.SetField(name, value.String(network.IP.String()))
		}
	}
	return all
}
