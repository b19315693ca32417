# frozen_string_literal: true

require 'rspec/expectations'
require 'bunraku/spec/groups'
require 'bunraku/spec/coverage'

RSpec.configure do |config|
  {
    module_path: nil, manifest: nil, environmentpath: '/dev/null', vendormoduledir: '/dev/null', hiera_config: '/dev/null',
    default_facts: {}, default_node_params: {}, default_trusted_facts: {}, default_trusted_external_data: {},
    strict_variables: false, derive_node_facts_from_nodename: true, facter_implementation: :facter,
    disable_module_hiera: false, use_fixture_spec_hiera: false, fixture_hiera_configs: {}
  }.each { |name, default| config.add_setting(name, default: default) }

  # These have no bearing on a compile by Puppet 7 or 8, or only on how rspec-puppet drives Puppet.
  %i[manifest_dir template_dir config confdir basemodulepath parser ordering stringify_facts trusted_node_data
     trusted_server_facts setup_fixtures platform enable_pathname_stubbing fallback_to_default_hiera]
    .each { |name| config.add_setting(name) }
end
