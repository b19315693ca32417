# frozen_string_literal: true

require 'json'
require 'bunraku/spec/source'

module Bunraku
  module Spec
    # All that decides a compile, in the order that compile.go reads it. It is also the key of the cache.
    Request = Struct.new(:kind, :subject, :site, :node, :facts, :extras, :code, :stand_ins, :exported)

    # Gathers a Request from an example's `let`s and RSpec's configuration. It runs for every
    # example, so the bulky facts are only merged at the top and handed to JSON's native code.
    class Inputs
      NO_FILE = '/dev/null'
      HIERA_OPTIONS = %i[disable_module_hiera use_fixture_spec_hiera].freeze

      # The text of a main manifest, which is a file or a folder.
      def self.manifest(path)
        @manifests ||= {}
        @manifests[path] ||= (File.directory?(path) ? Dir[File.join(path, '*.pp')].sort : [path])
                             .select { |file| File.file?(file) }.map { |file| File.read(file, encoding: 'bom|utf-8') }.join("\n")
      end

      def initialize(example, kind)
        @example = example
        @kind = kind
        @config = RSpec.configuration
        @subject = example.class.top_level_description
      end

      # Statement replaces the subject's own declaration.
      def request(statement = declaration, exported: false)
        node = node_name
        code = [main_manifest, condition(:pre_condition), statement, (condition(:post_condition) unless @kind == :function)]
        Request.new(@kind.to_s, @subject.downcase, site, node, JSON.generate(facts(node), allow_nan: true), JSON.generate(extras),
                    code.compact.join("\n"), ::Puppet::Parser::Functions.stand_ins, exported)
      end

      private

      def given(name, default = nil)
        @example.respond_to?(name) ? @example.send(name) : default
      end

      def declaration
        name = @subject.downcase
        case @kind
        when :define then Source.declaration(name, @example.title, given(:params) || {})
        when :class
          parameters = given(:params)
          parameters.nil? || parameters == {} ? "include #{name}" : Source.declaration('class', name, parameters)
        end
      end

      def condition(name)
        code = given(name)
        code.is_a?(Array) ? code.compact.join("\n") : code
      end

      def main_manifest
        return if @kind == :function

        path = @config.manifest || fixture_folders('manifests').find { |folder| File.exist?(folder) }
        path ? Inputs.manifest(path.to_s) : ''
      end

      def fixture_folders(name)
        @config.environmentpath.to_s.split(File::PATH_SEPARATOR).map { |folder| File.join(folder, 'fixtures', name) }
      end

      def site
        refuse_hiera_options
        folders = @config.module_path&.to_s&.split(File::PATH_SEPARATOR) || fixture_folders('modules')
        vendor = given(:vendormoduledir, @config.vendormoduledir)
        JSON.generate(environment: @example.environment, modulepath: folders.map { |folder| File.expand_path(folder) },
                      vendormoduledir: (vendor unless vendor == NO_FILE), settings: settings)
      end

      def refuse_hiera_options
        option = HIERA_OPTIONS.find { |name| @config.send(name) }
        option ||= :fixture_hiera_configs if @config.fixture_hiera_configs.any?
        NotRun.stop("it uses rspec-puppet's setting #{option}") if option
      end

      def settings
        hiera = given(:hiera_config, @config.hiera_config)
        { hiera_config: hiera.nil? || hiera == NO_FILE ? '/nonexistent/hiera.yaml' : File.expand_path(hiera),
          strict_variables: (given(:strict_variables, @config.strict_variables) ? 'true' : 'false') }
          .merge(::Puppet.settings.for_compile)
      end

      def node_name
        given(:node) || (%i[host type_alias].include?(@kind) ? @subject.downcase : ::Puppet[:certname])
      end

      # The name's facts fill in the default ones, and the example's replace both. With let(:node) the name's come last.
      def facts(node)
        names = { 'hostname' => node.split('.').first, 'fqdn' => node, 'domain' => node.split('.', 2).last }
        all = default_facts(names).merge!(text_keys(given(:facts)))
        if @example.respond_to?(:node) && @config.derive_node_facts_from_nodename
          all.merge!(machine_facts(names), 'networking' => text_keys(all['networking']).merge(names))
        end
        all.to_h { |name, value| [name.downcase, (value unless value == :undef)] }
      end

      def default_facts(names)
        defaults = text_keys(@config.default_facts).compact
        machine_facts(names).merge!(defaults, 'networking' => names.merge(text_keys(defaults['networking']).compact),
                                              'clientversion' => ::Puppet.version, 'environment' => @example.environment.to_s)
      end

      def machine_facts(names)
        facts = names.merge('clientcert' => names['fqdn'])
        facts['ipaddress6'] = 'FE80:0000:0000:0000:AAAA:AAAA:AAAA' if @config.facter_implementation.to_sym == :facter
        facts
      end

      def extras
        { parameters: text_keys(@config.default_node_params).merge(text_keys(given(:node_params))),
          extensions: text_keys(@config.default_trusted_facts).merge(text_keys(given(:trusted_facts))),
          external: text_keys(@config.default_trusted_external_data).merge(text_keys(given(:trusted_external_data))) }
      end

      def text_keys(hash)
        hash.to_h.transform_keys(&:to_s)
      end
    end
  end
end
