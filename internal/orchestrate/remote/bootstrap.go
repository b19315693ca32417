package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// The scripts are single lines without a quote or a "!" that a login shell could
// misread. They print answerMark first, since a login script may print too.
const (
	answerMark  = "bunraku-answer"
	probeScript = `echo ` + answerMark + `; uname -s; uname -m; id -u; echo "$HOME"`
	digestOf    = `sum() { (sha256sum || shasum -a 256) <"$1" 2>/dev/null | cut -c1-64; }; echo ` + answerMark + `; `
	// Both take a folder and a digest.
	checkScript   = digestOf + `if [ -x "$1/bunraku" ] && [ "$(sum "$1/bunraku")" = "$2" ]; then touch "$1"; echo present; fi`
	installScript = digestOf + `umask 022; mkdir -p "$1" && cat >"$1/new.$$" && [ "$(sum "$1/new.$$")" = "$2" ] && ` +
		`chmod 755 "$1/new.$$" && mv -f "$1/new.$$" "$1/bunraku" && exit; rm -f "$1/new.$$"; echo the copy is not whole >&2; exit 1`
)

// sshLink is a connection to a host that has our program.
type sshLink struct {
	*connection
	sudo sudo
	// command starts the host's side.
	command []string
	where   places
}

func (l *sshLink) places() places { return l.where }

func (l *sshLink) converse(ctx context.Context, talk conversation) error {
	return l.runAs(ctx, l.sudo, l.command, talk)
}

// bootstrap copies our program to a host, unless the same is there.
func (p *Pool) bootstrap(ctx context.Context, c *connection, login Login, say func(string)) (*sshLink, error) {
	answer, err := c.script(ctx, sudo{}, nil, probeScript)
	if err == nil && len(answer) < 4 {
		err = errors.New("its shell gave no answer")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run a command: %w", err)
	}
	b, err := p.builds.find(platformOf(answer[0], answer[1]))
	if err != nil {
		return nil, err
	}
	var root sudo
	where := places{State: "/var/lib/bunraku/remote", Programs: "/opt/bunraku/builds", Home: answer[3]}
	if answer[2] != "0" && (p.options.NoSudo || login.NoSudo) {
		where.State = path.Join(where.Home, ".local/state/bunraku/remote")
		where.Programs = path.Join(where.State, "builds")
	} else if answer[2] != "0" {
		root, err = c.findSudo(ctx, login.SudoPassword)
		if err != nil {
			return nil, err
		}
	}
	dir := path.Join(where.Programs, b.digest[:16])
	answer, err = c.script(ctx, root, nil, checkScript, dir, b.digest)
	if err != nil && root.wanted && root.password == "" && !isNetworkError(err) {
		return nil, fmt.Errorf("sudo must work with no password and no terminal: %w", err)
	}
	if err == nil && !slices.Contains(answer, "present") {
		say("Copying bunraku to " + dir)
		_, err = c.script(ctx, root, b.content, installScript, dir, b.digest)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot copy bunraku to %s: %w", dir, err)
	}
	return &sshLink{c, root, []string{dir + "/bunraku", ServeCommand}, where}, nil
}

// script returns the lines of a script's answer.
func (c *connection) script(ctx context.Context, as sudo, input []byte, script string, args ...string) ([]string, error) {
	var output []byte
	err := c.runAs(ctx, as, slices.Concat([]string{"sh", "-c", script, "sh"}, args), func(in io.WriteCloser, out io.Reader) (err error) {
		_, _ = io.Copy(in, bytes.NewReader(input)) // the exit status tells of a failure
		in.Close()
		output, err = io.ReadAll(io.LimitReader(out, 1<<20))
		return err
	})
	if err != nil {
		return nil, err
	}
	_, answer, _ := strings.Cut(string(output), answerMark+"\n")
	return strings.Split(answer, "\n"), nil
}

// platformOf returns Go's name for what uname says.
func platformOf(system, machine string) string {
	names := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "i686": "386", "i386": "386", "armv7l": "arm", "armv6l": "arm"}
	return strings.ToLower(system) + "/" + cmp.Or(names[machine], machine)
}

// builds reads each platform's program once.
type builds struct {
	mu    sync.Mutex
	paths map[string]string
	read  map[string]build
}

type build struct {
	content []byte
	digest  string
}

func (b *builds) path(platform string) (string, error) {
	if path := b.paths[platform]; path != "" {
		return path, nil
	}
	if platform != OwnPlatform {
		return "", fmt.Errorf("it is %s, and this bunraku is for %s: give a build for it with --build %[1]s=FILE", platform, OwnPlatform)
	}
	return os.Executable()
}

// OwnPlatform is the key in Options.Builds for machines like this one.
const OwnPlatform = runtime.GOOS + "/" + runtime.GOARCH

func (b *builds) find(platform string) (build, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if found, ok := b.read[platform]; ok {
		return found, nil
	}
	path, err := b.path(platform)
	if err != nil {
		return build{}, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return build{}, fmt.Errorf("cannot read the build for %s: %w", platform, err)
	}
	b.read[platform] = build{content, digest(content)}
	return b.read[platform], nil
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
