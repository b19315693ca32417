# frozen_string_literal: true

module Puppet
  # A declaration, or a reference to one: a type, a title and plain parameters.
  class Resource
    include Enumerable
    include Util::Tagging

    # The namespace of an error that types raise.
    class Catalog
      class DuplicateResourceError < Puppet::Error; end
    end

    attr_reader :type, :title, :parameters
    attr_accessor :file, :line, :catalog, :exported, :virtual, :sensitive_parameters

    class << self
      def type_name(name)
        name.to_s.delete_prefix('::').split('::').map(&:capitalize).join('::')
      end

      def type_and_title(type, title)
        type, title = split(type || title) if type.nil? || title.nil?
        type = type_name(type.is_a?(Class) ? type.name : type)
        type = 'Class' if ['', 'Component'].include?(type)
        [type, type == 'Class' && title.to_s != 'main' ? type_name(title) : title]
      end

      # Builds one from the engine's description.
      def from_engine(entry)
        new(entry['type'], entry['title'], parameters: entry['parameters'], file: entry['file'], line: entry['line'],
                                           tags: entry['tags'], exported: entry['exported'])
      end

      def indirection
        self
      end

      # Reads "type/name" from the machine, as the resource command does.
      def find(key)
        name, title = key.split('/', 2)
        known_type(name).read_from_machine(title)
      end

      # Lists "type" or "type/name" from the machine, leaving out what lacks any of the given values.
      def search(key, conditions = {})
        name, title = key.split('/', 2)
        listed = known_type(name).instances.select { |one| title.to_s.empty? || one.name == title }.map(&:to_resource)
        listed.select { |one| conditions.all? { |attribute, wanted| one[attribute].to_s == wanted.to_s } }.sort_by(&:title)
      end

      # Applies a declaration at once, outside the catalog, and gives it with its report.
      def save(resource, _key = nil)
        report = Bunraku::Engine.call('run.save', resource.type, resource.title, resource.parameters.compact)
        [resource, Transaction::Report.new('resource_statuses' => { resource.ref => { 'events' => report } })]
      end

      private

      def known_type(name)
        Type.type(name) or raise Error, "Could not find type #{name}"
      end

      def split(reference)
        return [reference.type, reference.title] if reference.respond_to?(:title) && reference.respond_to?(:type)

        parts = /\A([^\[\]]+)\[(.*)\]\z/m.match(reference.to_s)
        parts&.captures or raise ArgumentError, "No title provided and #{reference.inspect} is not a valid resource reference"
      end
    end

    def initialize(type, title = nil, attributes = {})
      @type, @title = Resource.type_and_title(type, title)
      @parameters = {}
      @sensitive_parameters = []
      attributes.each do |name, value|
        name == :parameters ? value.each { |key, item| self[key] = item } : send("#{name}=", value)
      end
    end

    def [](name)
      @parameters[key(name)]
    end

    def []=(name, value)
      raise Bunraku::Unsupported, "a way to change #{ref} from a function" if @parameters.frozen?

      @parameters[key(name)] = value
    end

    %i[each keys values size empty?].each do |name|
      define_method(name) { |&block| @parameters.send(name, &block) }
    end

    def include?(name)
      @parameters.key?(key(name))
    end
    alias has_key? include?
    alias key? include?

    def delete(name)
      @parameters.delete(key(name))
    end

    def ref
      "#{type}[#{title}]"
    end
    alias to_s ref
    alias inspect ref

    def name
      "#{type}/#{title}"
    end

    def ==(other)
      other.is_a?(Resource) && other.ref == ref && other.parameters == parameters
    end

    def exported?
      exported ? true : false
    end

    def virtual?
      virtual ? true : false
    end

    def class?
      type == 'Class'
    end

    def resource_type
      Type.type(type)
    end

    def valid_parameter?(name)
      resource_type.valid_parameter?(name)
    end

    def resolve
      catalog&.resource(type, title)
    end

    # The parameters, over what the title gives to the namevars.
    def to_hash
      (resource_type&.parse_title(title) || { name: title }).merge(@parameters)
    end

    def to_ral
      resource_type.new(self)
    end

    def to_wire
      ['reference', type, title]
    end

    private

    def key(name)
      name.to_s.downcase.to_sym
    end
  end
end
