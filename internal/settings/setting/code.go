package setting

// Which code is compiled, and how.
var (
	Certname                      = text(Definition{Name: "certname", Doc: "The node's name. The default is the machine's full name in lower case."})
	NodeNameValue                 = text(Definition{Name: "node_name_value", Default: "$certname", Doc: "The name that selects a node definition."})
	NodeNameFact                  = text(Definition{Name: "node_name_fact", Doc: "A fact whose value replaces node_name_value."})
	Environment                   = text(Definition{Name: "environment", Default: "production", Doc: "The environment to use."})
	EnvironmentPath               = pathList(Definition{Name: "environmentpath", Default: "$codedir/environments", Doc: "Folders that hold environments."})
	BaseModulePath                = pathList(Definition{Name: "basemodulepath", Doc: "Folders of modules that every environment shares."})
	ModulePath                    = pathList(Definition{Name: "modulepath", Doc: "Folders of modules, in place of the environment's. A flag only."})
	ModuleRepository              = text(Definition{Name: "module_repository", Default: "https://forgeapi.puppet.com", Doc: "The Forge that modules are installed from."})
	ForgeAuthorization            = text(Definition{Name: "forge_authorization", Verbatim: true, Doc: "The Authorization header to send to that Forge."})
	ModuleWorkingDir              = path(Definition{Name: "module_working_dir", Default: "$vardir/puppet-module", Doc: "Holds the cache of 'module sync'."})
	ModuleGroups                  = text(Definition{Name: "module_groups", Doc: "Groups of modules to ask that Forge for."})
	Manifest                      = path(Definition{Name: "manifest", Doc: "The main manifest or folder of manifests, in place of the environment's. A flag only."})
	DefaultManifest               = text(Definition{Name: "default_manifest", Default: "./manifests", Doc: "The main manifest of an environment that names none."})
	DisablePerEnvironmentManifest = boolean(Definition{Name: "disable_per_environment_manifest", Default: "false", Doc: "Make every environment use default_manifest."})
	ConfigVersion                 = text(Definition{Name: "config_version", Verbatim: true, Doc: "A command that prints the catalog's version. A flag only."})
	Code                          = text(Definition{Name: "code", Verbatim: true, Doc: "Puppet code to use as the main manifest."})
	HieraConfig                   = path(Definition{Name: "hiera_config", Default: "$confdir/hiera.yaml", Doc: "Hiera's global configuration. $codedir/hiera.yaml is the default if it exists."})
	DataBindingTerminus           = text(Definition{Name: "data_binding_terminus", Default: "hiera", Choices: []string{"hiera", "none"}, Doc: "none turns off Hiera's global layer."})
	Strict                        = text(Definition{Name: "strict", Default: "warning", Choices: []string{"off", "warning", "error"}, Doc: "How to treat questionable code."})
	StrictVariables               = boolean(Definition{Name: "strict_variables", Default: "false", Doc: "Make reading an unknown variable an error."})
	IncludeLegacyFacts            = boolean(Definition{Name: "include_legacy_facts", Default: "true", Doc: "Offer flat facts such as osfamily beside the structured ones."})
	DisableWarnings               = list(Definition{Name: "disable_warnings", Doc: "Warnings to silence: deprecations, undefined_variables, undefined_resources."})
	Twins                         = boolean(Definition{Name: "twins", Default: "true", Doc: "Use the built-in Ruby interpreter, and Go stand-ins for known types. Off, all Ruby runs in Ruby."})
	Ruby                          = text(Definition{Name: "ruby", Default: "ruby", Doc: "The Ruby interpreter, for plugins and templates that need one."})
	RubyTimeout                   = duration(Definition{Name: "ruby_timeout", Default: "10m", Doc: "The longest that one call into a Ruby plugin may take, not counting the commands that a provider runs. 0 is no limit."})
)

// The choice of a release, and what Puppet 8 added.
var (
	PuppetVersion = text(Definition{Name: "puppet_version", Choices: []string{"7", "8"}, Verbatim: true, Doc: "The Puppet whose defaults and language apply. The default is that of the installed Puppet or OpenVox, on a server that of each agent, and else 7."})
	_             = boolean(Definition{Name: "allow_pson_serialization", Default: "false", Support: Inert})
	_             = boolean(Definition{Name: "report_configured_environmentpath", Default: "true", Support: Inert})
	_             = boolean(Definition{Name: "skip_logging_catalog_request_destination", Default: "false", Support: Inert})
)
