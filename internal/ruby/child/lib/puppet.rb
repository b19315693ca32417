# frozen_string_literal: true

# The namespace of modules' helper code.
module PuppetX; end

# The top of the API that plugins are written against. What only resource
# types need is loaded when one is.
module Puppet
  PUPPETVERSION = Bunraku::Engine.config['version']

  { Application: 'application', Etc: 'etc', FileServing: 'file_serving', HTTP: 'http', Network: 'network',
    Parameter: 'parameter', Property: 'property',
    Provider: 'provider', Reports: 'reports', ResourceApi: 'resource_api', SSL: 'ssl', Transaction: 'transaction',
    SELFileContext: 'type/file/selcontext', Type: 'type' }.each do |constant, file|
    Bunraku::Library.defer(self, constant, "puppet/#{file}")
  end
end

%w[
  puppet/error puppet/util/logging puppet/util/errors puppet/util puppet/util/helpers puppet/util/execution
  puppet/util/package puppet/util/feature puppet/util/tagging puppet/settings puppet/file_system puppet/environment
  bunraku/changes bunraku/foreign bunraku/variables
  puppet/pops/types puppet/pops/values puppet/pops/loader puppet/resource puppet/parser/scope puppet/parser/functions
  puppet/functions
].each { |name| require name }
Bunraku::Library.defer(Object, :Facter, 'facter')
Bunraku::Library.defer(Object, :SemanticPuppet, 'semantic_puppet')

module Puppet # :nodoc:
  extend Util::Logging

  class << self
    def version
      PUPPETVERSION
    end

    def settings
      @settings ||= Settings.new
    end

    def [](name)
      settings[name]
    end

    def []=(name, value)
      settings[name] = value
    end

    def features
      @features ||= Util::Feature.new
    end

    def runtime
      @runtime ||= Hash.new do |services, name|
        raise Bunraku::Unsupported, "Puppet.runtime[:#{name}]" unless name == :http

        services[name] = HTTP::Client.new
      end.merge(facter: Facter)
    end

    def run_mode
      RunMode.new(Bunraku::Engine.config['mode'].to_sym)
    end

    def lookup(name)
      return @overrides[name] if @overrides&.key?(name)

      case name
      when :ssl_context then SSL::SSLProvider.new.load_context
      when :current_environment then Node::Environment.new
      when :global_scope then Parser::Scope.top
      when :loaders then Pops::Loaders.new
      when :environments then Node::Environments.new
      else block_given? ? yield : raise(Bunraku::Unsupported, "Puppet.lookup(:#{name})")
      end
    end

    # Only Puppet.lookup in this process sees the change.
    def override(bindings, _description = nil)
      before = @overrides
      @overrides = before.to_h.merge(bindings)
      yield
    ensure
      @overrides = before
    end

    def base_context(_settings)
      { environments: Node::Environments.new }
    end

    # The engine has read them before any plugin runs.
    def initialize_settings(*); end

    def log_source
      nil
    end
  end
end
