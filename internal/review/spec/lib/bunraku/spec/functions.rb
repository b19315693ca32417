# frozen_string_literal: true

require 'bunraku/serve/functions'

module Bunraku
  module Spec
    # The subject of a function's spec. A module's Ruby runs in this process, so that it gets
    # the example's own objects and stubs, and raises its own errors. The engine runs the rest.
    class Function
      MISMATCH = /\A(?:'[\w:]+' (?:parameter|expects|does not expect)|The function '[\w:]+' was called with)/.freeze

      # Marks an error from the engine, whose errors have no Ruby class.
      module ClassGuessed; end

      # Keeps here the calls that one Ruby function makes to another.
      module Calls
        def call_function(name, args, &block)
          function = Function.scope && Function.find(name.to_s)
          function&.func ? function.invoke([*args], &block) : Function.in_engine(name) { super }
        end
      end

      # Chooses a function's signature by the number of parameters of a spec's block, as by that of a lambda.
      module Signatures
        private

        def accepts_block?(block)
          fewest = @block.to_s[/Callable\[\s*(\d+)/, 1].to_i
          super && (block.nil? || block.parameters.size >= fewest || block.parameters.assoc(:rest))
        end
      end

      class << self
        # The top scope of the running example, or nil outside a function's.
        attr_reader :scope

        def enter(request)
          Catalog.afresh(request).tap do
            use_modules(request.site)
            Facter.clear
            ::Puppet::Util::Log.forget_seen
            @found = {}
            @scope = ::Puppet::Parser::Scope.new(nil, true)
          end
        end

        def leave
          @scope = nil
        end

        # Returns nil if there is no such function.
        def find(name)
          @found.fetch(name) do
            api, path = Spec.ask('function', name)
            api ||= 'legacy' if ::Puppet::Parser::Functions.extra?(name)
            @found[name] = api && new(name, api, path)
          end
        end

        # Runs a call that leaves this process, and raises its error as the class that Puppet would.
        def in_engine(name)
          stubbed = NotRun.stubbed
          NotRun.stop("it stubs #{stubbed.join(' and ')}, which the function #{name} would not see") if stubbed.any?
          yield
        rescue ::Puppet::PreformattedError => e
          raise if scope.nil? || e.message.start_with?('Evaluation Error')

          raise error_class(e.message).new(e.message).extend(ClassGuessed), cause: nil
        end

        private

        def error_class(message)
          return ArgumentError if MISMATCH.match?(message)
          return ::Puppet::Pops::Types::TypeAssertionError if message.match?(/\A(?:assert_type\(\)|value returned from)/)
          return ::Puppet::Resource::Catalog::DuplicateResourceError if message.start_with?('Duplicate declaration')

          ::Puppet::ParseError
        end

        def use_modules(site)
          return if @site == site

          @site = site
          Plugins.start(Engine.config.merge!(Spec.ask('modules', site)))
          $LOAD_PATH.uniq!
          ::Puppet::Module.instance_variable_set(:@all, nil)
        end
      end

      # Func is nil for a function that the engine runs.
      attr_reader :func_name, :func

      def initialize(name, api, path)
        @func_name = name
        case api
        when 'modern' then @func = Serve::Functions.instantiate(name, path)
        when 'legacy' then @func = legacy(name, path)
        end
      end

      # Arguments are frozen, as they are when Puppet code passes them.
      def execute(*args, &block)
        NotRun.stop('it passes a Ruby class as a data type') if args.any?(Module)
        inner = NotRun.stubbed.grep(/Puppet(?!X)|Facter/)
        NotRun.doubt("it stubs #{inner.join(' and ')}, whose insides differ here") if inner.any?
        Function.scope.call_function(func_name, frozen(args), &block)
      rescue ArgumentError => e
        NotRun.doubt('only Puppet can say why it refuses a Ruby block') if block && MISMATCH.match?(e.message)
        raise
      end

      def call(_scope, *args)
        execute(*args)
      end

      def invoke(args, &block)
        func.call(Function.scope, *args, &block)
      end

      private

      def legacy(name, path)
        ::Puppet::Parser::Functions.load_file(name, path)
        ->(scope, *args) { scope.send("function_#{name}", ::Puppet::Parser::Functions.arguments(thawed(args))) }
      end

      # The older API gets copies that it may change.
      def thawed(value)
        case value
        when Array then value.map { |item| thawed(item) }
        when Hash then value.to_h { |key, item| [thawed(key), thawed(item)] }
        when String then value.dup
        else value unless value == :undef
        end
      end

      def frozen(value)
        case value
        when Array, Hash then value.each { |item| frozen(item) }.freeze
        when String then value.freeze
        else value
        end
      end
    end
  end
end

Puppet::Functions::Dispatch.prepend(Bunraku::Spec::Function::Signatures)
Puppet::Parser::Scope.prepend(Bunraku::Spec::Function::Calls)

# A spec's stubs of its scope are seen by the function that it calls.
Puppet::Parser::Scope.singleton_class.prepend(Module.new { define_method(:top) { Bunraku::Spec::Function.scope || super() } })
