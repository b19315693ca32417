# frozen_string_literal: true

require 'bunraku/serve/functions'

module Bunraku
  module Spec
    # The subject of a function's spec. A module's Ruby runs in this process, so that it gets
    # the example's own objects and stubs, and raises its own errors. The engine runs the rest.
    class Function
      MISMATCH = /\A(?:'[\w:]+' (?:parameter|expects|does not expect)|The function '[\w:]+' was called with)/.freeze

      # Keeps here the calls that one Ruby function makes to another.
      module Calls
        def call_function(name, args, &block)
          function = Function.scope && Function.find(name.to_s)
          function&.func ? function.invoke([*args], &block) : Function.in_engine(name) { super }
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

          raise error_class(e.message), e.message, cause: nil
        end

        private

        def error_class(message)
          return ArgumentError if MISMATCH.match?(message)
          return ::Puppet::Pops::Types::TypeAssertionError if message.match?(/\A(?:assert_type\(\)|value returned from)/)

          message.start_with?('Duplicate declaration') ? ::Puppet::Resource::Catalog::DuplicateResourceError : ::Puppet::ParseError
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
        Function.scope.call_function(func_name, frozen(args), &block)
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
        ->(scope, *args) { scope.send("function_#{name}", ::Puppet::Parser::Functions.arguments(args)) }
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

Puppet::Parser::Scope.prepend(Bunraku::Spec::Function::Calls)

# A spec's stubs of its scope are seen by the function that it calls.
Puppet::Parser::Scope.singleton_class.prepend(Module.new { define_method(:top) { Bunraku::Spec::Function.scope || super() } })
