package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/value"
)

// The transports that can be used.
const (
	SSH   = "ssh"
	Local = "local"
	// Remote is for a device that runs nothing itself. Its tasks run on a proxy.
	Remote = "remote"
)

// Target is a machine, how to reach it, and how to run things there.
type Target struct {
	// Name never has a password.
	Name string
	// Transport may be one that we lack, such as winrm.
	Transport string
	SSH       remote.Target
	// RunAs is the user to become, or "".
	RunAs   string
	TempDir string
	// Interpreters maps an extension, with its dot, to a program and its arguments.
	Interpreters map[string][]string
	Features     []string
	// Proxy runs the tasks of a Remote target, which are given Description.
	Proxy       *Target
	Description *value.Hash
}

// layers returns the mappings that say something of a target, the strongest first: its own
// entries, and then its groups. Among either, a child beats its parent and the first sibling wins.
func (inv *Inventory) layers(name string) (layers []*value.Hash, uri string) {
	entries := slices.Clone(inv.entries[name])
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.group.rank, b.group.rank) })
	// The top of the inventory holds for a target that it does not list, too.
	groups := []*group{inv.groupByName["all"]}
	for _, e := range entries {
		layers = append(layers, e.data)
		uri = cmp.Or(uri, e.uri)
		for g := e.group; g != nil; g = g.parent {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Compare(a.rank, b.rank) })
	for _, g := range slices.Compact(groups) {
		layers = append(layers, g.data)
	}
	return append(layers, value.NewHash(1).SetField("config", inv.options.Defaults.Clone())), uri
}

// target builds the target of a name. One that the inventory lacks has the URI that was given.
func (inv *Inventory) target(name, given string) (*Target, error) {
	t, config, err := inv.describe(name, given)
	if err != nil || t.Transport != Remote {
		return t, err
	}
	proxy := cmp.Or(field(config, "run-on").String(), remote.Localhost)
	t.Proxy, _, err = inv.describe(cmp.Or(inv.aliases[proxy], withoutPassword(proxy)), proxy)
	if err == nil && t.Proxy.Transport == Remote {
		err = fmt.Errorf("its run-on, %s, is remote too", t.Proxy.Name)
	}
	return t, err
}

// describe returns a target without its Proxy, and the settings of its transport.
func (inv *Inventory) describe(name, given string) (*Target, *value.Hash, error) {
	layers, uri := inv.layers(name)
	if inv.entries[name] == nil {
		uri = given
	}
	address, err := parseURI(uri)
	if err != nil {
		return nil, nil, err
	}
	t := &Target{Name: name}
	config, err := inv.addUp(t, layers)
	if err != nil {
		return nil, nil, err
	}
	t.Transport = cmp.Or(address.scheme, field(config, "transport").String(), SSH)
	switch {
	case name == remote.Localhost && address.scheme == "" && !hasOwnTransport(layers[:len(inv.entries[name])]):
		t.Transport = Local
	case field(config, "transport") == value.String(Remote):
		t.Transport = Remote // Its URI's scheme is the device's protocol.
	}
	// Only the settings in use are resolved, so that nobody is asked for another transport's password.
	resolved, err := inv.resolve(field(config, t.Transport))
	if err != nil {
		return nil, nil, err
	}
	settings, isMapping := resolved.(*value.Hash)
	if !isMapping && resolved != value.Undef {
		return nil, nil, fmt.Errorf("config.%s must be a mapping, not %s", t.Transport, resolved.Kind())
	}
	return t, settings, inv.configure(t, address, settings)
}

func hasOwnTransport(entries []*value.Hash) bool {
	return slices.ContainsFunc(entries, func(data *value.Hash) bool {
		config, _ := field(data, "config").(*value.Hash)
		return field(config, "transport") != value.Undef
	})
}

// addUp gives a target the features of all its layers, and returns their merged config.
func (inv *Inventory) addUp(t *Target, layers []*value.Hash) (*value.Hash, error) {
	config := value.NewHash(0)
	for _, layer := range slices.Backward(layers) {
		features, featuresErr := inv.list(layer, "features")
		own, configErr := inv.resolveOuter(field(layer, "config"))
		if err := errors.Join(featuresErr, configErr); err != nil {
			return nil, err
		}
		for _, feature := range features {
			t.Features = append(t.Features, feature.String())
		}
		mapping, isMapping := own.(*value.Hash)
		if !isMapping && own != value.Undef {
			return nil, fmt.Errorf("config must be a mapping, not %s", own.Kind())
		}
		config = MergeConfig(config, mapping)
	}
	inv.warnOfUnknownKeys(config, "config", "transport ssh local remote winrm docker podman lxd jail pcp choria")
	transport, err := inv.text(config, "transport")
	if transport != "" {
		config.SetField("transport", value.String(transport))
	}
	return config, err
}

// MergeConfig lays one config over another, at every depth. A reference to a plugin counts as one value.
func MergeConfig(weak, strong *value.Hash) *value.Hash {
	merged := weak.Clone()
	for key, over := range strong.All() {
		under, _ := merged.Get(key)
		lower, lowerIsMapping := under.(*value.Hash)
		upper, upperIsMapping := over.(*value.Hash)
		if lowerIsMapping && upperIsMapping && !isReference(lower) && !isReference(upper) {
			over = MergeConfig(lower, upper)
		}
		merged.Set(key, over)
	}
	return merged
}

// address is the parts of a target's URI.
type address struct {
	uri, scheme string
	remote.Target
}

// parseURI reads [SCHEME://][USER[:PASSWORD]@]HOST[:PORT]. Its errors do not quote the password.
func parseURI(uri string) (address, error) {
	a := address{uri: uri}
	scheme, rest, hasScheme := strings.Cut(uri, "://")
	if !hasScheme {
		scheme, rest = "", uri
	}
	a.scheme = scheme
	login := ""
	at := strings.LastIndex(rest, "@")
	if at >= 0 {
		login, rest = rest[:at], rest[at+1:]
	}
	if hasScheme {
		rest, _, _ = strings.Cut(rest, "/")
	}
	if rest == "" {
		return a, nil
	}
	var err error
	a.Target, err = remote.ParseTarget(rest)
	if err != nil {
		return a, err
	}
	user, password, _ := strings.Cut(login, ":")
	var userErr, passwordErr error
	a.User, userErr = url.PathUnescape(user)
	a.Password, passwordErr = url.PathUnescape(password)
	if userErr != nil || passwordErr != nil {
		return a, errors.New("a % in its user or password must be written %25")
	}
	return a, nil
}

// withoutPassword returns a URI as it may be shown and stored.
func withoutPassword(uri string) string {
	at := strings.LastIndex(uri, "@")
	if at < 0 {
		return uri
	}
	start := 0
	scheme, _, hasScheme := strings.Cut(uri[:at], "://")
	if hasScheme {
		start = len(scheme) + len("://")
	}
	user, _, _ := strings.Cut(uri[start:at], ":")
	return uri[:start] + user + uri[at:]
}
