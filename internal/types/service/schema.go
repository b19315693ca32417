package service

import (
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Schema describes the service type.
func Schema() *resource.Schema {
	return &resource.Schema{
		Name:       "service",
		Doc:        "Starts and stops a service, and sets whether it starts at boot. A refresh restarts it, if it is running.",
		Attributes: attributes(),
		Providers:  providerInfos(),
	}
}

func attributes() []resource.Attribute {
	flag := []string{"true", "false"}
	return []resource.Attribute{
		{Name: "name", Role: resource.Namevar, Doc: "The name of the unit or the init script."},
		{Name: "ensure", Role: resource.Property, Values: []string{"stopped", "running"},
			Aliases: map[string]string{"true": "running", "false": "stopped"},
			Doc:     "`running` (or true) or `stopped` (or false)."},
		{Name: "enable", Role: resource.Property, Feature: "enableable",
			Values: []string{"true", "false", "manual", "mask", "delayed"},
			Doc:    "Whether the service starts at boot. With systemd, `mask` also keeps anything else from starting it."},
		{Name: "logonaccount", Role: resource.Property, Feature: "manages_logon_credentials",
			Doc: "The account of a Windows service."},
		{Name: "flags", Role: resource.Property, Feature: "flaggable", Doc: "The arguments of an OpenBSD or NetBSD service."},
		{Name: "provider", Doc: "The service manager to use. The default is the one that the machine runs."},
		{Name: "start", RedactedByType: true, Doc: "A shell command that starts the service, in place of the provider's."},
		{Name: "stop", RedactedByType: true, Doc: "A shell command that stops the service, in place of the provider's."},
		{Name: "restart", RedactedByType: true, Doc: "A shell command that restarts the service, in place of the provider's."},
		{Name: "status", RedactedByType: true, Doc: "A shell command that exits with 0 if the service is running, in place of the provider's."},
		{Name: "hasstatus", Values: flag, Default: value.Bool(true),
			Doc: "False if the init script has no working `status`. The process table is then searched for `pattern`."},
		{Name: "hasrestart", Values: flag,
			Doc: "True if the init script has a working `restart`. Otherwise the service is stopped, then started."},
		{Name: "binary", RedactedByType: true, Doc: "The daemon's path. The `base` provider starts it when there is no `start`."},
		{Name: "pattern",
			Doc: "A regular expression for the service's line in `ps -ef`. The default is `binary`, or else the name."},
		{Name: "path", Doc: "The folders that hold init scripts, as an array or with colons between them."},
		{Name: "control", Doc: "The variable that switches an HP-UX service on. No provider here reads it."},
		{Name: "manifest", Doc: "The manifest of a Solaris service. No provider here reads it."},
		{Name: "logonpassword", Feature: "manages_logon_credentials", Secret: true, Doc: "The password of `logonaccount`."},
		{Name: "timeout", Feature: "configurable_timeout", Doc: "The seconds to wait for a Windows service."},
	}
}

func providerInfos() []resource.ProviderInfo {
	const unbacked = "bsd daemontools freebsd gentoo launchd openbsd openwrt rcng runit smf src upstart windows"
	infos := []resource.ProviderInfo{
		{Name: "systemd", Features: []string{"refreshable", "enableable", "maskable"}, Doc: "Units, through `systemctl`."},
		{Name: "debian", Features: []string{"refreshable", "enableable"}, Doc: "Debian's init scripts, through `service` and `update-rc.d`."},
		{Name: "redhat", Features: []string{"refreshable", "enableable"}, Doc: "Red Hat's init scripts, through `service` and `chkconfig`."},
		{Name: "openrc", Features: []string{"refreshable", "enableable"}, Doc: "OpenRC's scripts, through `rc-service` and `rc-update`."},
		{Name: "init", Features: []string{"refreshable"}, Doc: "Init scripts, run directly."},
		{Name: "base", Features: []string{"refreshable"}, Doc: "The declared commands, and the process table."},
		{Name: "service", Features: []string{"refreshable"}, Unsupported: true},
	}
	for name := range strings.FieldsSeq(unbacked) {
		infos = append(infos, resource.ProviderInfo{Name: name, Unsupported: true})
	}
	return infos
}
