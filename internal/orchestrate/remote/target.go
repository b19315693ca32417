package remote

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/host"
)

// Localhost is the address of this machine. Unless it comes with a user, a port,
// a key or a jump host, its tasks run without SSH or sudo, as the present user.
const Localhost = "localhost"

// Target is a host, and how to log in. What it leaves out comes from the Options,
// then from ssh's configuration.
type Target struct {
	// Address is a name or a number, with no user or port.
	Address string `json:"address,omitempty"`
	User    string `json:"user,omitempty"`
	Port    int    `json:"port,omitempty"`
	// Key is the path of a private key, in which ~ expands.
	Key      string `json:"key,omitempty"`
	Password string `json:"password,omitempty"`
	// Jump is [USER@]HOST[:PORT], or several with commas, as for ssh -J.
	Jump string `json:"jump,omitempty"`
	// Login is never stored.
	Login Login `json:"-"`
}

// Login holds the choices that an inventory can make for one host.
type Login struct {
	// Name keeps a connection apart from others to the same host.
	Name string
	// NoSudo is Options.NoSudo for this host.
	NoSudo bool
	// SudoPassword is given to a sudo that asks for one.
	SudoPassword string
	// KeyData is the text of a private key, in place of Target.Key.
	KeyData string
	// AnyHostKey accepts the host, and its jump hosts, whatever their keys.
	AnyHostKey bool
	// Timeout, if not 0, is how long the host has to answer.
	Timeout time.Duration
}

// ParseTarget reads [USER@]HOST[:PORT]. An IPv6 address needs brackets before a port.
func ParseTarget(text string) (Target, error) {
	t := Target{Address: text}
	if i := strings.LastIndex(text, "@"); i >= 0 {
		t.User, t.Address = text[:i], text[i+1:]
	}
	if address, port, err := net.SplitHostPort(t.Address); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return Target{}, fmt.Errorf("the port of %q is not a number from 1 to 65535", text)
		}
		t.Address, t.Port = address, int(number)
	}
	t.Address = strings.Trim(t.Address, "[]")
	return t, t.Check()
}

// Check refuses what cannot be an address or a port.
func (t Target) Check() error {
	if t.Address == "" || t.Address[0] == '-' || strings.ContainsFunc(t.Address, isOdd) {
		return fmt.Errorf("%q is not the name or address of a host", t.Address)
	}
	if t.Port < 0 || t.Port > 65535 {
		return fmt.Errorf("the port %d is not from 1 to 65535", t.Port)
	}
	return nil
}

// isOdd holds for what no name has, and a shell might act on.
func isOdd(c rune) bool { return c <= ' ' || strings.ContainsRune("/@,'\"`$;&|<>\\(){}*?!", c) }

// Or returns t with each missing part taken from other.
func (t Target) Or(other Target) Target {
	return Target{
		cmp.Or(t.Address, other.Address), cmp.Or(t.User, other.User), cmp.Or(t.Port, other.Port),
		cmp.Or(t.Key, other.Key), cmp.Or(t.Password, other.Password), cmp.Or(t.Jump, other.Jump), cmp.Or(t.Login, other.Login),
	}
}

// String returns [USER@]HOST[:PORT].
func (t Target) String() string {
	text := t.Address
	if t.Port != 0 {
		text = net.JoinHostPort(text, strconv.Itoa(t.Port))
	}
	if t.User != "" {
		text = t.User + "@" + text
	}
	return text
}

// Options apply to every host. The zero value does as ssh would.
type Options struct {
	// Defaults has no Address.
	Defaults Target `json:"defaults,omitzero"`
	// KnownHosts are files that replace the user's and the system's.
	KnownHosts []string `json:"known_hosts,omitempty"`
	// Config replaces ~/.ssh/config and the system's; "none" reads no configuration.
	Config string `json:"config,omitempty"`
	// NoSudo runs tasks as the user who logs in.
	NoSudo bool `json:"no_sudo,omitempty"`
	// Builds has the path of a bunraku for each platform, such as "linux/arm64".
	// The running program serves its own platform, unless that is listed.
	Builds map[string]string `json:"builds,omitempty"`

	// LocalDir is where this machine keeps its tasks. Without it, Localhost is refused.
	LocalDir string `json:"-"`
	// Passphrase asks for that of a key which ssh-agent does not hold. It may be nil.
	Passphrase func(keyPath string) ([]byte, error) `json:"-"`
}

// IsLocal reports whether a target's tasks run without SSH.
func (o Options) IsLocal(t Target) bool {
	return t == Target{Address: Localhost} && o.Defaults.Port == 0 && o.Defaults.Jump == ""
}

// endpoint is a Target with nothing left to look up.
type endpoint struct {
	Target
	// alias stands for the address in known_hosts, if it is set.
	alias string
	// identities are tried where they exist, unlike Key, which must.
	identities, knownHosts []string
	// certificates are those that do not lie beside their keys.
	certificates []string
	proxyCommand string
	agentSocket  string
	// identitiesOnly keeps back the agent's other keys.
	identitiesOnly bool
}

func (e endpoint) timeout() time.Duration { return cmp.Or(e.Login.Timeout, connectTimeout) }

func (e endpoint) hostPort() string { return net.JoinHostPort(e.Address, strconv.Itoa(e.Port)) }

func (o Options) resolve(ctx context.Context, t Target) (endpoint, error) {
	e := endpoint{
		Target:      t,
		identities:  []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"},
		knownHosts:  []string{"~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts"},
		agentSocket: os.Getenv("SSH_AUTH_SOCK"),
	}
	if err := t.Check(); err != nil {
		return e, err
	}
	if err := e.configure(ctx, o.Config); err != nil {
		return e, err
	}
	if len(o.KnownHosts) > 0 {
		e.knownHosts = o.KnownHosts
	}
	me, _ := host.UserName(os.Getuid())
	e.Target = e.Or(Target{User: me, Port: 22})
	return e, nil
}
