# frozen_string_literal: true

module Bunraku
  # How plugins see the resource types that the engine implements.
  module Native
    require 'bunraku/native/view'
    require 'bunraku/native/stand_in'

    # Those that have a definition here too, for modules' providers.
    HOSTS = %w[exec group package service user].freeze

    class << self
      def schema(name)
        (@schemas ||= Hash.new { |known, key| known[key] = Engine.call('native.schema', key) })[name]
      end

      # Whether no module can replace the type.
      def core?(name)
        schema(name)&.fetch('core')
      end

      def define(name)
        return Library.load("puppet/type/#{name}").then { Puppet::Type::Registry::TYPES[name.to_sym] } if HOSTS.include?(name)
        return unless schema(name)

        Puppet::Type.newtype(name) do
          extend Kind
          include View
          add_engine_attributes
          meta_def(:title_patterns) { [[/(.*)/m, [key_attributes.first(1)]]] }
          meta_def(:provide) { |provider, *| raise Unsupported, "a way to add the provider '#{provider}' to #{name}" }
        end
      end

      def symbolic(value)
        value.is_a?(String) && value.match?(/\A[a-z]+\z/) ? value.to_sym : value
      end
    end

    # The class methods of such a type.
    module Kind
      def native?
        true
      end

      # Defines the attributes that have no definition here as plain ones.
      def add_engine_attributes
        Native.schema(name.to_s)['attributes'].each do |attribute, (role, feature)|
          next if attrclass(attribute.to_sym)

          options = feature.empty? ? {} : { required_features: feature }
          role == 'property' ? newproperty(attribute, options) : newparam(attribute, options.merge(namevar: role == 'namevar'))
        end
      end

      def view(declaration)
        View.of(self, declaration)
      end

      # The resource as it is defined here, which only a type in HOSTS has.
      def hosted(declaration)
        allocate.tap { |made| made.send(:initialize, declaration) }
      end

      # Only the engine checks a resource that is to have one of its providers.
      def new(declaration)
        own = [declaration[:provider] || declaration['provider']].flatten.first
        own.is_a?(Puppet::Provider) || (own && added_provider?(own)) ? hosted(declaration) : view(declaration)
      end

      def added_provider?(provider)
        HOSTS.include?(name.to_s) && provider_files.any? { |path| path.end_with?("/#{provider}.rb") }
      end

      def instances
        Engine.call('native.list', name).map { |title, parameters| view(parameters.merge(title: title)).tap(&:listed) }
      end

      def read_from_machine(title)
        view(title: title).to_resource
      end
    end

    # Passes on to the engine what is set in the Ruby copy of a twin's resource.
    module Mirror
      def []=(name, given)
        super
        Engine.call('run.amend', engine_id, name, given)
      end
    end
  end
end

module Puppet
  class Type
    # A class, stage or define in the run.
    class Component < Type
      include Bunraku::Native::View
      @name = :component
      initvars
      newparam(:name)

      def self.validattr?(_name)
        true
      end

      def initialize(declaration)
        super
        @ref = declaration.ref
      end

      attr_reader :ref
      alias name ref
    end
  end
end

# Parents for modules' parameters that are handed on to a file.
Puppet::Type.type(:file)&.then do |file|
  file::Mode.include(Puppet::Util::SymbolicFileMode).validate do |mode|
    raise Puppet::Error, "The file mode specification must be a string, not '#{mode.class}'" unless mode.is_a?(String)
    raise Puppet::Error, "The file mode specification is invalid: #{mode.inspect}" unless valid_symbolic_mode?(mode)
  end
  file::Group.validate { |group| self.fail("Invalid group name '#{group}'") if group.to_s.empty? }
end
