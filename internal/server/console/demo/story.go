package demo

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
)

//go:embed releases
var releases embed.FS

// node is an example machine.
type node struct{ host, role, datacenter, environment string }

func (n node) name() string { return n.host + ".example.com" }

func nodes() []node {
	return []node{
		{"web01", "web", "amsterdam", "production"}, {"web02", "web", "amsterdam", "production"},
		{"web03", "web", "frankfurt", "production"}, {"web04", "web", "frankfurt", "production"},
		{"db01", "database", "amsterdam", "production"}, {"db02", "database", "frankfurt", "production"},
		{"lb01", "balancer", "amsterdam", "production"}, {"mail01", "base", "dublin", "production"},
		{"dns01", "base", "amsterdam", "production"}, {"dns02", "base", "dublin", "production"},
		{"vpn01", "base", "amsterdam", "production"}, {"test01", "web", "dublin", "staging"},
	}
}

// newcomer is not in autosign.conf, so its request waits.
func newcomer() node { return node{"web05", "web", "dublin", "production"} }

// firstHour is how many hours ago the first runs were. It is over a day, so that setting the nodes up is not among the day's changes.
const firstHour = 26

func (f *Fleet) prepare() error {
	var names []string
	var err error
	for _, n := range nodes() {
		names = append(names, n.name())
		facts, encodeErr := json.Marshal(map[string]string{"role": n.role, "datacenter": n.datacenter, "root": f.path("nodes", n.name())})
		err = errors.Join(err, encodeErr, f.write(path.Join("code/modules/machines/files", n.host, "machine.json"), string(facts)))
	}
	return errors.Join(err, os.Mkdir(f.path("nodes"), 0o755), f.write("autosign.conf", strings.Join(names, "\n")+"\n"), f.deploy("41", "production", "staging"))
}

// deploy lays a release over the code of some environments.
func (f *Fleet) deploy(release string, environments ...string) (err error) {
	root := "releases/" + release
	for _, environment := range environments {
		dir := "code/environments/" + environment
		copyErr := fs.WalkDir(releases, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := releases.ReadFile(name)
			return errors.Join(err, f.write(dir+strings.TrimPrefix(name, root), string(content)))
		})
		err = errors.Join(err, copyErr, f.write(dir+"/environment.conf", "config_version = /bin/echo release-"+release+"\n"))
	}
	if f.Server != nil {
		f.Environments.Reload()
	}
	return err
}

// happen does what people did some hours ago.
func (f *Fleet) happen(hoursAgo int) error {
	switch hoursAgo {
	case 17:
		return f.deploy("42", "production", "staging")
	case 11, 1:
		return f.write("nodes/db02.example.com/etc/postgresql.conf", "# Raised by hand during the sale.\nmax_connections = 900\nshared_buffers = 4GB\nwal_level = replica\n")
	case 6:
		return f.deploy("43", "production")
	case 3:
		return f.deploy("44", "staging")
	}
	return nil
}

// playDay has each node run every second hour, half of them at a time.
func (f *Fleet) playDay(ctx context.Context) error {
	defer f.behind.Store(0)
	for hoursAgo := firstHour; hoursAgo >= 0; hoursAgo-- {
		f.behind.Store(int64(time.Duration(hoursAgo) * time.Hour))
		if err := f.happen(hoursAgo); err != nil {
			return err
		}
		for i, n := range nodes() {
			switchedOff := n.host == "mail01" && hoursAgo < 12
			if i%2 != hoursAgo%2 || switchedOff {
				continue
			}
			frozen := n.host == "db01" && hoursAgo < 20
			if err := errors.Join(f.run(ctx, n, frozen), ctx.Err()); err != nil {
				return fmt.Errorf("cannot run the example node %s: %w", n.name(), err)
			}
		}
	}
	if f.run(ctx, newcomer(), false) == nil {
		return errors.New("an example node ran without a signed certificate")
	}
	return nil
}
