# frozen_string_literal: true

module Puppet
  # Reads and changes one resource on the machine. Plugins use @resource, and
  # @property_hash for what was prefetched.
  class Provider
    require 'puppet/provider/suitability'
    require 'puppet/provider/command'

    Bunraku::Library.defer(self, :Exec, 'puppet/provider/exec')
    Bunraku::Library.defer(self, :Package, 'puppet/provider/package')
    Bunraku::Library.defer(self, :ParsedFile, 'puppet/provider/parsedfile')

    # What both a provider's class and its instances can do.
    module Common
      include Util
      include Util::Logging
      include Util::Warnings

      def execute(*args)
        Util::Execution.execute(*args)
      end

      def execpipe(*args, &block)
        Util::Execution.execpipe(*args, &block)
      end

      def feature?(name)
        respond_to?("#{name}?") && send("#{name}?") ? true : false
      end

      def satisfies?(*names)
        names.flatten.all? { |name| feature?(name) }
      end

      def features
        (is_a?(Class) ? self : self.class).resource_type.features.select { |name| feature?(name) }.sort
      end
    end

    [Common, Suitability, Commands].each { |part| extend part }
    [Common, Util::Errors, Comparable].each { |part| include part }

    class << self
      attr_accessor :name, :resource_type, :doc
      attr_writer :source
      alias desc doc=

      # Old plugins call this to start from no commands and no defaults.
      def initvars
        @commands = {}
        @defaults = []
      end

      def source
        @source || name
      end

      def has_features(*names)
        (@declared_features ||= []).concat(names.map(&:to_sym))
      end
      alias has_feature has_features

      def declared_feature?(name)
        @declared_features.to_a.include?(name)
      end

      def supports_parameter?(attribute)
        made = attribute.is_a?(Class) ? attribute : resource_type.attrclass(attribute)
        raise DevError, "'#{attribute}' is not a valid parameter for #{resource_type.name}" unless made

        satisfies?(made.required_features.to_a)
      end

      def instances
        raise DevError, "To support listing resources of this type the '#{name}' provider needs to implement " \
                        "an 'instances' class method returning the current set of resources."
      end

      def mk_resource_methods
        (resource_type.validproperties + resource_type.parameters - [:name]).each do |attribute|
          define_method(attribute) { @property_hash[attribute].nil? ? :absent : @property_hash[attribute] }
          define_method("#{attribute}=") { |value| @property_hash[attribute] = value }
        end
      end
    end

    attr_accessor :resource

    # Takes the resource, or the properties of one that was found on the machine.
    def initialize(subject = nil)
      @property_hash = subject.is_a?(Hash) ? subject : {}
      @resource = subject unless subject.is_a?(Hash)
    end

    def name
      @property_hash[:name] || resource&.name or
        raise DevError, "No resource and no name in property hash in #{self.class.name} instance"
    end

    def get(property)
      @property_hash[property.to_sym] || :absent
    end

    def set(properties)
      @property_hash.merge!(properties.transform_keys(&:to_sym))
    end

    def command(name)
      self.class.command(name)
    end

    def clear
      @resource = nil
    end

    def <=>(other)
      self.class.name <=> other.class.name if other.is_a?(Provider)
    end

    def to_s
      "#{@resource}(provider=#{self.class.name})"
    end
    alias inspect to_s
  end
end
