package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"bunraku/internal/host"
)

// keyring unlocks each key once, however many hosts take it.
type keyring struct {
	mu       sync.Mutex
	ask      func(path string) ([]byte, error)
	unlocked map[string]func() (ssh.Signer, error)
}

// methods returns the ways to log in, and what to call once that is over.
func (k *keyring) methods(e endpoint) (methods []ssh.AuthMethod, done func(), err error) {
	var held []ssh.Signer
	done = func() {}
	// As for ssh, an agent that does not answer has no keys.
	if conn, err := net.DialTimeout("unix", e.agentSocket, connectTimeout); err == nil {
		held, _ = agent.NewClient(conn).Signers()
		done = func() { conn.Close() }
	}
	signers, err := k.offers(e, held)
	if err != nil {
		done()
		return nil, nil, err
	}
	methods = []ssh.AuthMethod{ssh.PublicKeys(signers...)}
	if e.Password != "" {
		methods = append(methods, ssh.Password(e.Password), ssh.KeyboardInteractive(
			func(_, _ string, questions []string, _ []bool) ([]string, error) {
				return slices.Repeat([]string{e.Password}, len(questions)), nil
			}))
	}
	return methods, done, nil
}

// offers returns the keys to try, each once. A server allows few tries, so as in
// ssh those that are named and at hand go before the agent's many.
func (k *keyring) offers(e endpoint, held []ssh.Signer) ([]ssh.Signer, error) {
	if e.Login.KeyData != "" {
		signer, err := ssh.ParsePrivateKey([]byte(e.Login.KeyData))
		if err != nil {
			return nil, fmt.Errorf("cannot use its key-data: %w", err)
		}
		return []ssh.Signer{signer}, nil
	}
	var first, last []ssh.Signer
	paths, named := e.identities, e.Key != ""
	if named {
		paths = []string{e.Key}
	}
	for _, path := range paths {
		path = host.ExpandHome(path)
		signer, err := k.read(path, held, named)
		if err != nil && named {
			return nil, err
		} else if err != nil {
			continue
		}
		certified := certify(signer, append([]string{strings.TrimSuffix(path, ".pub") + "-cert.pub"}, e.certificates...), held)
		if named || certified != nil || holding(held, signer.PublicKey()) != nil {
			first = append(append(first, certified...), signer)
		} else {
			last = append(last, signer)
		}
	}
	for _, signer := range held {
		first = append(first, certify(signer, e.certificates, nil)...)
	}
	if e.identitiesOnly {
		held = nil
	}
	var offers []ssh.Signer
	for _, signer := range slices.Concat(first, held, last) {
		if holding(offers, signer.PublicKey()) == nil {
			offers = append(offers, signer)
		}
	}
	return offers, nil
}

// holding returns the signer that has a public key, or nil.
func holding(signers []ssh.Signer, public ssh.PublicKey) ssh.Signer {
	for _, signer := range signers {
		if public != nil && bytes.Equal(signer.PublicKey().Marshal(), public.Marshal()) {
			return signer
		}
	}
	return nil
}

// certify returns a key with each of its certificates, from some files and from the agent.
func certify(signer ssh.Signer, paths []string, held []ssh.Signer) (certified []ssh.Signer) {
	var candidates []ssh.PublicKey
	for _, path := range paths {
		candidates = append(candidates, publicKey(host.ExpandHome(path)))
	}
	for _, other := range held {
		parsed, _ := ssh.ParsePublicKey(other.PublicKey().Marshal()) // The agent's keys are opaque until then.
		candidates = append(candidates, parsed)
	}
	for _, candidate := range candidates {
		certificate, isCertificate := candidate.(*ssh.Certificate)
		if !isCertificate {
			continue
		}
		if with, err := ssh.NewCertSigner(certificate, signer); err == nil { // It fails for another key's.
			certified = append(certified, with)
		}
	}
	return certified
}

// read returns a file's key. A public key, in the file or beside it, stands for the one that the agent holds.
func (k *keyring) read(path string, held []ssh.Signer, named bool) (ssh.Signer, error) {
	if signer := holding(held, publicKey(path)); signer != nil {
		return signer, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		if signer := holding(held, publicKey(path+".pub")); signer != nil {
			return signer, nil
		}
		return nil, fmt.Errorf("cannot read the key %s: %w", path, host.Cause(err))
	}
	signer, err := ssh.ParsePrivateKey(bytes.TrimPrefix(pem, []byte("\uFEFF")))
	if missing, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		signer, err = k.locked(path, pem, missing.PublicKey, held, named)
	} else if err != nil && publicKey(path) != nil {
		err = errors.New("it is a public key, and ssh-agent does not hold it")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the key %s: %w", path, err)
	}
	return signer, nil
}

func publicKey(path string) ssh.PublicKey {
	text, _ := os.ReadFile(path)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}

func (k *keyring) locked(path string, pem []byte, public ssh.PublicKey, held []ssh.Signer, named bool) (ssh.Signer, error) {
	if public == nil {
		public = publicKey(path + ".pub") // the older formats hide it
	}
	if signer := holding(held, public); signer != nil {
		return signer, nil
	}
	if k.ask == nil {
		return nil, errors.New("it has a passphrase, and ssh-agent does not hold it")
	}
	k.mu.Lock()
	if k.unlocked[path] == nil {
		k.unlocked[path] = sync.OnceValues(func() (ssh.Signer, error) {
			passphrase, err := k.ask(path)
			if err != nil {
				return nil, err
			}
			return ssh.ParsePrivateKeyWithPassphrase(pem, passphrase)
		})
	}
	unlock := k.unlocked[path]
	k.mu.Unlock()
	switch {
	case named:
		return unlock()
	case public == nil:
		return nil, fs.ErrNotExist
	}
	return lazySigner{public, unlock}, nil
}

// lazySigner asks for a passphrase only once a server has said that it takes the key.
type lazySigner struct {
	public ssh.PublicKey
	unlock func() (ssh.Signer, error)
}

func (s lazySigner) PublicKey() ssh.PublicKey { return s.public }

func (s lazySigner) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return s.SignWithAlgorithm(random, data, "")
}

func (s lazySigner) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := s.unlock()
	if err != nil {
		return nil, err
	}
	if flexible, ok := signer.(ssh.AlgorithmSigner); ok {
		return flexible.SignWithAlgorithm(random, data, algorithm)
	}
	return signer.Sign(random, data)
}
