package remote

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"bunraku/internal/host"
)

// verifyHost has a configuration take only the keys that known_hosts has for a host.
func verifyHost(e endpoint, config *ssh.ClientConfig) error {
	if e.Login.AnyHostKey {
		config.HostKeyCallback = ssh.InsecureIgnoreHostKey()
		return nil
	}
	var sought, files []string
	for _, path := range e.knownHosts {
		path = host.ExpandHome(path)
		sought = append(sought, path)
		if _, err := os.Stat(path); err == nil {
			files = append(files, path)
		}
	}
	lookup, err := knownhosts.New(files...)
	if err != nil {
		return err
	}
	name := strings.ToLower(e.hostPort())
	if e.alias != "" {
		name = net.JoinHostPort(e.alias, "22")
	}
	known := knownKeys(lookup, name)
	// As in ssh, the lines for a host's bare name serve every port that has none of its own.
	heading := name
	if len(known) == 0 {
		bare, _, _ := net.SplitHostPort(name)
		heading = net.JoinHostPort(bare, "22")
		known = knownKeys(lookup, heading)
	}
	check := func(key ssh.PublicKey) error { return lookup(heading, &net.TCPAddr{}, key) }
	plain := slices.DeleteFunc(slices.Clone(known), isAuthority)
	config.HostKeyAlgorithms = preferKnown(plain, len(plain) < len(known))
	config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		err := check(key)
		if certificate, ok := key.(*ssh.Certificate); ok && err != nil {
			key = certificate.Key // as ssh does when it does not know the authority
			err = check(key)
		}
		if _, unmatched := errors.AsType[*knownhosts.KeyError](err); !unmatched {
			return err
		}
		shown := key.Type() + " " + ssh.FingerprintSHA256(key)
		if len(plain) > 0 && heading == name {
			return fmt.Errorf("its host key has changed: it is now %s, and not the one at line %d of %s",
				shown, plain[0].Line, plain[0].Filename)
		}
		return fmt.Errorf("its host key is unknown: %s is not in %s for %s. Check that key, then add it with ssh or ssh-keyscan",
			shown, strings.Join(sought, " or "), knownhosts.Normalize(name))
	}
	return nil
}

// knownKeys returns the lines for a host, which the library tells only on refusing a key.
func knownKeys(lookup ssh.HostKeyCallback, name string) []knownhosts.KnownKey {
	nobodys, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if refusal, refused := errors.AsType[*knownhosts.KeyError](lookup(name, &net.TCPAddr{}, nobodys)); refused {
		return refusal.Want
	}
	return nil
}

func isAuthority(known knownhosts.KnownKey) bool {
	text, _ := os.ReadFile(known.Filename) // It has just been read.
	lines := strings.Split(string(text), "\n")
	return known.Line <= len(lines) && strings.HasPrefix(strings.TrimSpace(lines[known.Line-1]), "@cert-authority")
}

// preferKnown puts first the kinds of key that are known for the host, and
// certificates if an authority is. It has several, and shows only one.
func preferKnown(keys []knownhosts.KnownKey, hasAuthority bool) []string {
	var known, others []string
	for _, algorithm := range ssh.SupportedAlgorithms().HostKeys {
		kind := strings.TrimSuffix(algorithm, "-cert-v01@openssh.com")
		if strings.HasPrefix(kind, "rsa-") {
			kind = ssh.KeyAlgoRSA
		}
		if hasAuthority && strings.Contains(algorithm, "-cert-") || slices.ContainsFunc(keys, func(k knownhosts.KnownKey) bool { return k.Key.Type() == kind }) {
			known = append(known, algorithm)
		} else {
			others = append(others, algorithm)
		}
	}
	return append(known, others...)
}
