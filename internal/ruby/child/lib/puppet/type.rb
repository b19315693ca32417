# frozen_string_literal: true

require 'bunraku/subclass'
require 'puppet/property'
require 'puppet/provider'

module Puppet
  # A subclass is a resource type, and an instance one resource of a run.
  class Type
    %w[registry definition metaparameters providers attributes].each { |part| require "puppet/type/#{part}" }

    [Util, Util::Logging, Util::Warnings, Registry, Definition, Metaparameters, Providers].each { |part| extend part }
    [Util, Util::Errors, Util::Logging, Util::Tagging, Attributes, Comparable].each { |part| include part }
    initvars

    attr_accessor :file, :line, :catalog, :exported, :virtual
    # The engine's number for the resource, once it is part of the run.
    attr_accessor :engine_id
    attr_reader :provider, :original_parameters
    attr_writer :title, :noop

    def self.hash2resource(given)
      given = given.transform_keys(&:to_sym)
      title = given.delete(:title) || given[:name] || (given[key_attributes.first] if key_attributes.size == 1)
      raise Error, 'Title or name must be provided' unless title

      Resource.new(self, title, catalog: given.delete(:catalog),
                                sensitive_parameters: given.delete(:sensitive_parameters) || [], parameters: given)
    end

    def initialize(declaration)
      declaration = self.class.hash2resource(declaration) unless declaration.is_a?(Resource)
      take_identity(declaration)
      @original_parameters = declaration.to_hash
      assign(@original_parameters)
      validate_resource
      set_sensitive_parameters(declaration.sensitive_parameters)
    end

    def validate_resource
      validate if respond_to?(:validate)
    rescue Error, ArgumentError => e
      self.fail(ResourceError, "Validation of #{ref} failed: #{Bunraku::Failure.explain(e)}", e)
    end

    def type
      self.class.name
    end

    def name
      self[:name]
    end

    def title
      @title ||= self[:name]
    end

    def ref
      "#{type.to_s.capitalize}[#{title}]"
    end

    def to_s
      ref
    end
    alias inspect to_s

    def path
      Bunraku::RunCatalog.placement(self).first || "/#{ref}"
    end

    def parent
      Bunraku::RunCatalog.container_of(self)
    end

    # The relationships that its metaparameters declare.
    def builddepends
      Definition::RELATIONS.flat_map do |kind|
        self[kind].to_a.map { |other| Relationship.between(kind, self, catalog.resource(other.to_s)) }
      end
    end

    def log_source
      engine_id ? [engine_id, ''] : path
    end

    def log(message)
      send_log(self[:loglevel], message)
    end

    def <=>(other)
      ref <=> other.ref if other.is_a?(Type)
    end

    def provider=(given)
      @provider = given.is_a?(Provider) ? given : self.class.provider(given)&.new(self)
      raise ArgumentError, "Could not find #{given} provider of #{type}" unless @provider

      @provider.resource = self
    end

    def suitable?
      return true unless self.class.paramclass(:provider)

      self.provider = self.class.defaultprovider.name if provider.nil? && self.class.defaultprovider
      provider ? provider.class.suitable? : false
    end

    def noop?
      defined?(@noop) ? @noop : Puppet[:noop]
    end

    def noop
      noop?
    end

    def managed?
      @managed ||= properties.any? { |property| property.should && !property.class.unmanaged }
    end

    def deleting?
      should(:ensure) == :absent
    end

    def purging
      @purging = true
    end

    { purging?: :@purging, exported?: :@exported, virtual?: :@virtual }.each do |question, variable|
      define_method(question) { instance_variable_get(variable) ? true : false }
    end

    def isomorphic?
      self.class.isomorphic?
    end

    def self_refresh?
      self.class.self_refresh
    end

    def depthfirst?
      false
    end

    def ancestors
      []
    end

    def pre_run_check; end

    def finish
      eachparameter { |parameter| parameter.post_compile if parameter.respond_to?(:post_compile) }
    end

    # The current value of each property. Of an absent resource none is read.
    def retrieve
      self.fail("Provider #{provider.class.name} is not functional on this host") if provider && !provider.class.suitable?
      newattr(:ensure) if self.class.needs_ensure_retrieved && self.class.validproperty?(:ensure)
      current = Resource.new(self.class, title)
      current[:name] = self[:name] unless self[:name] == title
      currentpropvalues.each { |property, found| current[property.name] = found }
      current
    end

    def currentpropvalues
      absent = false
      properties.to_h do |property|
        found = absent ? :absent : property.retrieve
        absent = true if property.name == :ensure && found == :absent
        [property, found]
      end
    end

    def retrieve_resource
      retrieve.then { |found| found.is_a?(Hash) ? Resource.new(self.class, title, parameters: found) : found }
    end

    def insync?(current)
      found = current.transform_keys { |property| property.is_a?(Property) ? property.name : property }
      return true if deleting? && property(:ensure).safe_insync?(found[:ensure])

      properties.all? { |property| property.safe_insync?(found[property.name]) }
    end

    def present?(current)
      current[:ensure] != :absent
    end

    def flush
      provider.flush if provider.respond_to?(:flush)
    end

    def to_resource
      retrieve_resource.tap do |current|
        @parameters.each { |name, one| current[name] = one.value unless one.is_a?(Property) }
      end
    end

    # As in Puppet, a class or a define is never the other end: it is no type.
    def autorelation(kind, among = catalog)
      found = []
      self.class.send("eachauto#{kind}") do |target_type, targets|
        next unless Type.known?(target_type)

        [instance_eval(&targets)].flatten(1).each do |target|
          target = among.resource(target_type, target) if target && !target.is_a?(Type)
          found << Relationship.between(kind, self, target) if target
        end
      end
      found
    end

    Definition::RELATIONS.each { |kind| define_method("auto#{kind}") { |among = nil| autorelation(kind, among || catalog) } }

    private

    def take_identity(declaration)
      @parameters = {}
      @title = declaration.title
      %i[file line catalog exported virtual].each { |part| declaration.send(part)&.then { |given| send("#{part}=", given) } }
      merge_tags_from(declaration)
    end
  end

  # An edge of the run's graph: the source is applied before the target.
  Relationship = Struct.new(:source, :target, :label) do
    def self.between(kind, own, other)
      %i[require subscribe].include?(kind) ? new(other, own) : new(own, other)
    end

    def to_s
      "#{source} => #{target}"
    end
  end
end

require 'bunraku/native'
require 'bunraku/run_catalog'
