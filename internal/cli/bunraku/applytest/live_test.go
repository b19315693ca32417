//go:build systemd

package applytest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"testing"

	"bunraku/internal/testenv"
)

func newLiveNode(t *testing.T) *node {
	n := newSystemNode(t)
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		testenv.Missing(t, "a running systemd")
	}
	return n
}

func TestLiveAServiceIsUndoneAndWatched(t *testing.T) {
	n := newLiveNode(t)
	n.script(`printf '[Service]\nExecStart=/bin/sleep 3600\n[Install]\nWantedBy=multi-user.target\n' >/lib/systemd/system/bkapp.service
		systemctl mask bkapp`)
	const running, state = `service { 'bkapp': ensure => running, enable => true }`, `echo $(systemctl is-active bkapp || true; systemctl is-enabled bkapp)`
	n.apply(2, running)
	n.expect(0, "undo")
	n.contains(n.script(state), "inactive masked")
	w := n.watch("-e", running)
	for _, drift := range []string{"stop", "kill -s KILL", "disable"} {
		n.script("systemctl " + drift + " bkapp")
		w.repairs("Service[bkapp]/en")
		if got := n.script(state); got != "active enabled\n" {
			t.Errorf("after %s it is %s", drift, got)
		}
	}
}

func TestLiveABadChangeToNginxIsUndone(t *testing.T) {
	n := newLiveNode(t)
	testenv.Unpacked(t, "nginx", "nginx")
	const site = `
		file { '/etc/nginx/conf.d': ensure => directory, recurse => true, purge => %t, notify => Service['nginx'] }
		concat { '/etc/nginx/conf.d/site.conf': notify => Service['nginx'] }
		concat::fragment { 'site': target => '/etc/nginx/conf.d/site.conf', content => 'server { %s 127.0.0.1:8080; include conf.d/answer; }' }
		service { 'nginx': ensure => running }`
	modules := "--modulepath=" + testenv.Modulepath(t)
	n.script(`echo 'return 200 hello;' >/etc/nginx/conf.d/answer`)
	answer := func() string {
		reply, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get("http://127.0.0.1:8080/")
		if err != nil {
			return err.Error()
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return string(body)
	}
	n.apply(2, fmt.Sprintf(site, false, "listen"), modules)
	n.contains(answer(), "hello")
	n.apply(6, fmt.Sprintf(site, true, "litsen"), modules)
	n.contains(answer(), "connection refused")
	t.Log(n.expect(0, "undo"))
	n.contains(answer(), "hello")
}
