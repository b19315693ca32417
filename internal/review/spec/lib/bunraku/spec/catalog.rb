# frozen_string_literal: true

module Bunraku
  module Spec
    # Gives a spec that uses more of one of Puppet's objects than we have the verdict "not run".
    module Partial
      def method_missing(name, *)
        name.to_s.match?(/\Ato_(ary|str|int|io|proc)\z/) ? super : NotRun.stop("it needs Puppet's own #{puppet_name}##{name}")
      end

      def respond_to_missing?(*)
        false
      end
    end

    # One resource of a catalog. As in Puppet, a secret parameter is unwrapped, and named in sensitive_parameters.
    class Resource < ::Puppet::Resource
      include Partial

      attr_reader :namevars

      def initialize(described)
        type, title, parameters, from_title, namevars, tags, file, @line, @exported = described
        super(type, title)
        @namevars = namevars.map(&:to_sym)
        @tags = tags.split
        @file = file unless file.empty?
        @parameters = from_title.compact.merge(parameters).to_h { |name, value| [name.to_sym, unwrap(name.to_sym, value)] }
      end

      def to_hash
        @parameters.dup
      end
      alias to_h to_hash

      private

      def unwrap(name, value)
        return value unless value.is_a?(::Puppet::Pops::Types::PSensitiveType::Sensitive)

        sensitive_parameters << name
        value.unwrap
      end

      def key(name)
        super.then { |key| key == :name && @namevars.size == 1 ? @namevars.first : key }
      end

      def puppet_name
        'Puppet::Resource'
      end
    end

    # A catalog that the engine holds under a number. Only what a spec looks at is sent here.
    class Catalog < ::Puppet::Resource::Catalog
      include Partial

      # Fewer than the engine keeps.
      CACHED = 16

      @cache = {}

      class << self
        # Neighbouring examples mostly ask for the same catalog, or the same error.
        def for(request)
          refuse_stubs
          return afresh(request) if request.stand_ins.any?

          found = @cache.fetch(request) { remember(request) }
          found.is_a?(Exception) ? raise(found.clone) : found
        end

        # This empties the cache, which could otherwise outlast the engine's catalogs.
        def afresh(request)
          @cache.clear
          compile(request)
        end

        private

        def compile(request)
          new(Spec.judge('compile', *request), request)
        end

        def refuse_stubs
          stubbed = NotRun.stubbed
          NotRun.stop("it stubs #{stubbed.join(' and ')}, which the compile would not see") if stubbed.any?
        end

        def remember(request)
          @cache.shift if @cache.size >= CACHED
          @cache[request] = compile(request)
        rescue ::Puppet::ParseError => e
          @cache[request] = e
        end
      end

      def initialize(number, request)
        super()
        @number = number
        @request = request
        @touched = {}
      end

      def name
        @request.node
      end

      def resource(type, title = nil)
        type, title = ::Puppet::Resource.type_and_title(type, title)
        find(type, title, false)
      end

      # Finds a resource for a matcher, which counts for coverage. A function may still change its own catalog.
      def touch(type, title)
        return find(type, title, true) if @request.kind == 'function'

        @touched.fetch([type, title]) { |key| @touched[key] = find(type, title, true) }
      end

      def resources
        ask('resources').map { |described| Resource.new(described) }
      end
      alias to_a resources
      alias vertices resources

      def resource_keys
        resources.map { |one| [one.type, one.title] }
      end

      def resource_refs
        resources.map(&:ref)
      end

      def classes
        ask('classes')
      end

      def ask(question, *args)
        Spec.ask(question, @number, *args)
      end

      def judge(question, *args)
        Spec.judge(question, @number, *args)
      end

      def inspect
        "#<the catalogue of #{name}>"
      end

      private

      def find(type, title, touch)
        ask('resource', type, title.to_s, touch)&.then { |described| Resource.new(described) }
      end

      def puppet_name
        'Puppet::Resource::Catalog'
      end
    end
  end
end
