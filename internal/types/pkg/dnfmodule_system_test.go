//go:build system

package pkg

import "testing"

// newModuleMachine publishes the module bkmod, whose streams 1.0 and 2.0 have that version of bktest, and bare, which has no profile.
func newModuleMachine(t *testing.T) *machine {
	m := newRPMMachine(t, "dnfmodule", "dnf")
	m.shell(`common='version: 1, context: c, arch: noarch, summary: t, description: t, license: {module: [t]}'
		document() { printf -- '---\ndocument: %s\nversion: %s\ndata: {%s}\n' "$@" >>RPMS/modules.yaml; }
		for v in 1.0 2.0; do
			document modulemd 2 "name: bkmod, stream: '$v', $common,
  profiles: {common: {rpms: [bktest]}, full: {rpms: [bktest]}}, artifacts: {rpms: ['bktest-3:$v-1.noarch']}"
		done
		document modulemd 2 "name: bare, stream: one, $common"
		document modulemd-defaults 1 "module: bkmod, stream: '1.0', profiles: {'1.0': [common], '2.0': [common]}"
		createrepo_c -q RPMS
		echo module_platform_id=platform:el8 >>/etc/dnf/dnf.conf`)
	t.Cleanup(func() { m.shell("rm -f " + moduleStates + "{bkmod,bare}.module") })
	return m
}

func TestSystemDnfModule(t *testing.T) {
	m := newModuleMachine(t)
	m.expect("", "bkmod", "ensure", "absent")
	m.expect("ensure: created", "bkmod")
	m.expectOutput("bktest-1.0-1.noarch", "rpm -qa")
	m.expect("ensure: ensure changed '1.0' to '2.0'", "bkmod:2.0")
	m.expect("flavor: flavor changed 'common' to 'full'", "bkmod", "flavor", "full")
	m.expectOutput("profiles=full", "grep profiles "+moduleStates+"bkmod.module")

	m.expectFailure("No matching Modules", "bkmod", "ensure", "9")
	m.expectFailure("has no profile none", "bkmod", "ensure", "1.0", "flavor", "none")
	m.expectOutput("bktest-2.0-1.noarch", "rpm -qa")

	m.expect("ensure: ensure changed '2.0' to '1.0'", "bkmod", "ensure", "1.0", "enable_only", true)
	m.expectOutput("", "rpm -qa")
	m.expect("ensure: ensure changed '1.0' to 'disabled'", "bkmod", "ensure", "disabled")
	m.expect("ensure: purged", "bkmod", "ensure", "purged")
	m.expect("ensure: created", "bare", "ensure", "one")
	m.expectFailure("missing groups or modules: nosuch", "nosuch", "ensure", "disabled")
	m.expectFailure("Cannot have both", "bkmod", "ensure", "disabled", "flavor", "full")
}
