# frozen_string_literal: true

require 'rspec-puppet-facts'

Object.include(RspecPuppetFacts)

module Bunraku
  module Spec
    # The facts that stdlib and systemd would add on a real node.
    module ModuleFacts
      STDLIB = { puppet_environmentpath: '/etc/puppetlabs/code/environments', puppet_vardir: '/opt/puppetlabs/puppet/cache',
                 root_home: '/root' }.freeze
      SERVICE_PROVIDERS = { 'archlinux' => 'systemd', 'debian' => 'systemd', 'redhat' => 'systemd', 'suse' => 'systemd',
                            'darwin' => 'launchd', 'freebsd' => 'freebsd', 'gentoo' => 'openrc', 'openbsd' => 'openbsd',
                            'windows' => 'windows' }.freeze

      class << self
        def service_provider(facts)
          os = facts[:os] || facts['os']
          family = os['family'].downcase
          family == 'suse' && os['release']['major'].to_i < 12 ? 'redhat' : SERVICE_PROVIDERS.fetch(family, 'init')
        end

        # Below the top, the keys of facts are strings.
        def override(facts, changes, top: false)
          changes.each do |name, value|
            key = top ? name : name.to_s
            facts[key] = value.is_a?(Hash) ? override(facts.fetch(key, {}), value) : value
          end
          facts
        end
      end
    end
  end
end

# Returns a copy of some facts, with changes at any depth.
def override_facts(facts, **changes)
  Bunraku::Spec::ModuleFacts.override(Marshal.load(Marshal.dump(facts)), changes, top: true)
end

def add_mocked_facts!
  add_facts_for_metadata(RspecPuppetFacts.metadata)
end

def add_facts_for_metadata(metadata)
  metadata.to_h['dependencies'].to_a.each do |dependency|
    case dependency['name']
    when %r{\Apuppetlabs[-/]stdlib\z} then add_stdlib_facts
    when %r{\A(?:camptocamp|puppet)[-/]systemd\z}
      add_custom_fact :systemd, ->(_name, facts) { (facts[:service_provider] || facts['service_provider']) == 'systemd' }
    end
  end
end

def add_stdlib_facts
  Bunraku::Spec::ModuleFacts::STDLIB.each { |name, value| add_custom_fact(name, value) }
  add_custom_fact :service_provider, ->(_name, facts) { Bunraku::Spec::ModuleFacts.service_provider(facts) }
end
