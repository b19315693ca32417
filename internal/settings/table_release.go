package settings

func releaseSettings() []Definition {
	return []Definition{
		{Name: "puppet_version", Choices: []string{"7", "8"}, Verbatim: true, Doc: "The Puppet whose defaults and language apply. The default is that of the installed Puppet or OpenVox, on a server that of each agent, and else 7."},
		{Name: "allow_pson_serialization", Kind: Boolean, Default: "false", Support: Inert},
		{Name: "report_configured_environmentpath", Kind: Boolean, Default: "true", Support: Inert},
		{Name: "skip_logging_catalog_request_destination", Kind: Boolean, Default: "false", Support: Inert},
	}
}
