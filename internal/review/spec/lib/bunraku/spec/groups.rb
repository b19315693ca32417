# frozen_string_literal: true

require 'bunraku/spec/inputs'
require 'bunraku/spec/catalog'
%w[matcher contain compile count allow_value].each { |name| require "bunraku/spec/matchers/#{name}" }

module RSpec
  # The namespace of rspec-puppet, which specs name.
  module Puppet
    # What every kind of example can call.
    module Support
      def subject
        -> { catalogue }
      end

      def environment
        'rp_env'
      end

      def ref(type, title)
        RawString.new("#{type}['#{title}']")
      end

      def sensitive(value)
        Sensitive.new(value)
      end

      # The subject is a lambda, where RSpec's own matcher wants a block.
      def raise_error(*expected, &block)
        super.tap { |matcher| matcher.meta_def(:supports_value_expectations?) { true } }
      end

      # These reach into rspec-puppet's own use of Puppet.
      %i[adapter load_catalogue build_catalog setup_puppet].each do |name|
        define_method(name) { |*| Bunraku::Spec::NotRun.stop("it needs rspec-puppet's own #{name}") }
      end
    end

    # The matchers of catalogs.
    module ManifestMatchers
      def compile
        Bunraku::Spec::Compile.new
      end

      def have_resource_count(count)
        Bunraku::Spec::Count.new('resource', count)
      end

      def have_class_count(count)
        Bunraku::Spec::Count.new('class', count)
      end

      def include_class(name)
        Bunraku::Spec::Contain.new('class', name)
      end

      def method_missing(name, *args, &block)
        case name
        when /\A(?:contain|create)_(.+)/ then Bunraku::Spec::Contain.new(Regexp.last_match(1), args.first)
        when /\Ahave_(.+)_resource_count\z/ then Bunraku::Spec::Count.new(Regexp.last_match(1), args.first)
        # As in rspec-puppet, this spelling names no type, and so finds none.
        when /\Ahave_.+_count\z/ then Bunraku::Spec::Count.new(name.to_s, args.first)
        else super
        end
      end
      ruby2_keywords(:method_missing) if respond_to?(:ruby2_keywords, true)

      # RSpec's own answer is right, for what it asks about.
      def respond_to_missing?(*) # rubocop:disable Lint/UselessMethodDefinition
        super
      end
    end

    { ClassExampleGroup: :class, DefineExampleGroup: :define, HostExampleGroup: :host }.each do |constant, kind|
      group = const_set(constant, Module.new.include(Support, ManifestMatchers))
      group.define_method(:catalogue) do
        @catalogue ||= Bunraku::Spec::Catalog.for(Bunraku::Spec::Inputs.new(self, kind).request)
      end
      group.define_method(:exported_resources) do
        -> { Bunraku::Spec::Catalog.for(Bunraku::Spec::Inputs.new(self, kind).request(exported: true)) }
      end
    end

    # What the examples of a type alias can call.
    module TypeAliasExampleGroup
      include Support

      def subject
        ->(value) { catalogue(value) }
      end

      def catalogue(value)
        statement = "$test = #{Bunraku::Spec::Source.value(value)}\nassert_type(#{self.class.top_level_description}, $test)"
        Bunraku::Spec::Catalog.for(Bunraku::Spec::Inputs.new(self, :type_alias).request(statement))
      end

      def allow_value(*values)
        Bunraku::Spec::AllowValue.new(values)
      end
      alias allow_values allow_value
    end

    # What the examples of a function can call.
    module FunctionExampleGroup
      include ManifestMatchers
      include Support

      def self.included(group)
        %w[functions matchers/run].each { |name| require "bunraku/spec/#{name}" }
        group.append_after { Bunraku::Spec::Function.leave }
      end

      def subject
        @subject ||= find_function
      end

      def find_function(name = self.class.top_level_description)
        catalogue
        Bunraku::Spec::Function.find(name)
      end

      def catalogue
        @catalogue ||= Bunraku::Spec::Function.enter(Bunraku::Spec::Inputs.new(self, :function).request)
      end

      def scope
        catalogue
        Bunraku::Spec::Function.scope
      end

      def compiler
        scope.compiler
      end

      def call_function(name, *args)
        scope.call_function(name, args)
      end

      def run
        Bunraku::Spec::Run.new
      end
    end

    # Gives each group the methods of its kind, which its metadata names or else its folder.
    module Kinds
      BY_TYPE = { class: ClassExampleGroup, define: DefineExampleGroup, host: HostExampleGroup,
                  puppet_function: FunctionExampleGroup, type_alias: TypeAliasExampleGroup }.freeze
      BY_FOLDER = { 'classes' => :class, 'defines' => :define, 'hosts' => :host,
                    'functions' => :puppet_function, 'type_aliases' => :type_alias }.freeze

      def configure_group(group)
        type = group.metadata[:type] || BY_FOLDER[group.metadata[:file_path][Bunraku::Spec::NotRun::KIND_FOLDER, 1]]
        kind = BY_TYPE[type.to_s.to_sym]
        group.include(kind) if kind && !group.include?(kind)
        super
      end
    end
  end
end

RSpec::Core::Configuration.prepend(RSpec::Puppet::Kinds)
