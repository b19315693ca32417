package remote

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/host"
)

// configure has ssh read its own configuration, the user's and the system's, with Match,
// Include and all. A file that is given replaces both, as with ssh -F.
func (e *endpoint) configure(ctx context.Context, given string) error {
	own := host.ExpandHome("~/.ssh/config")
	_, noOwn := os.Stat(own)
	if _, noSSH := exec.LookPath("ssh"); given == "none" || given == "" && noOwn != nil && noSSH != nil {
		return nil
	}
	me, _ := host.LookupUser(strconv.Itoa(os.Getuid())) // Without an account, ssh says so itself.
	args := []string{"ssh", "-G"}
	switch {
	case given != "":
		args = append(args, "-F", host.ExpandHome(given))
	case noOwn == nil && host.ExpandHome("~") != me.Home:
		// We follow $HOME, and ssh the account's home, so it is told of both files.
		both, err := includeBoth(own)
		if err != nil {
			return err
		}
		defer os.Remove(both)
		args = append(args, "-F", both)
	}
	if e.User != "" {
		args = append(args, "-l", e.User)
	}
	if e.Port != 0 {
		args = append(args, "-p", strconv.Itoa(e.Port))
	}
	text, err := host.Output(ctx, host.Command{Args: append(args, "--", e.Address), KeepUserEnv: true})
	if err != nil {
		return fmt.Errorf("cannot read ssh's configuration (--ssh-config none leaves it out): %w", err)
	}
	return e.adopt(text, me)
}

func includeBoth(own string) (path string, err error) {
	file, err := os.CreateTemp("", "bunraku-ssh-")
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = fmt.Fprintf(file, "Include \"%s\"\nInclude /etc/ssh/ssh_config\n", own)
	return file.Name(), err
}

// adopt takes what ssh -G printed.
func (e *endpoint) adopt(text string, me host.User) error {
	said := map[string][]string{}
	for line := range strings.Lines(text) {
		key, v, _ := strings.Cut(strings.TrimSpace(line), " ")
		said[key] = append(said[key], v)
	}
	one := func(key string) string { return strings.Join(said[key], " ") }
	named := e.Address
	e.Address, e.User, e.alias = one("hostname"), one("user"), one("hostkeyalias")
	e.Port, _ = strconv.Atoi(one("port"))
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	tokens := strings.NewReplacer("%%", "%", "%d", host.ExpandHome("~"), "%h", e.Address, "%n", named, "%r", e.User, "%p", one("port"),
		"%u", me.Name, "%i", strconv.Itoa(os.Getuid()), "%l", local, "%L", short)
	paths := func(key string) (expanded []string) {
		for _, path := range said[key] {
			expanded = append(expanded, os.ExpandEnv(tokens.Replace(path)))
		}
		return expanded
	}
	e.identities, e.certificates, e.identitiesOnly = paths("identityfile"), paths("certificatefile"), one("identitiesonly") == "yes"
	e.knownHosts = slices.Concat(strings.Fields(one("userknownhostsfile")), strings.Fields(one("globalknownhostsfile")))
	// ssh has expanded its default by the account's home.
	if slices.Contains(e.knownHosts, filepath.Join(me.Home, ".ssh/known_hosts")) && host.ExpandHome("~") != me.Home {
		e.knownHosts = append([]string{"~/.ssh/known_hosts"}, e.knownHosts...)
	}
	socket := one("identityagent")
	if socket == "none" {
		e.agentSocket = ""
	} else if socket != "" && socket != "SSH_AUTH_SOCK" {
		e.agentSocket = host.ExpandHome(os.ExpandEnv(socket))
	}
	if e.Jump == "" {
		e.Jump, e.proxyCommand = one("proxyjump"), tokens.Replace(one("proxycommand"))
	}
	// A blueprint may name the user, and a shell reads the command. Target.Check has seen to the address.
	if e.proxyCommand != "" && strings.Contains(one("proxycommand"), "%r") && (e.User == "" || e.User[0] == '-' || strings.ContainsFunc(e.User, isOdd)) {
		return fmt.Errorf("the user %q cannot be given to a ProxyCommand", e.User)
	}
	return nil
}
