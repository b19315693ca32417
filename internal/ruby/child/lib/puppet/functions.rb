# frozen_string_literal: true

require 'puppet/functions/dispatch'

module Puppet
  # The current function API.
  module Functions
    @created = {}

    class << self
      def create_function(name, base = Function, &body)
        created = Class.new(base)
        created.meta_def(:name) { name.to_s }
        created.class_eval(&body)
        created.dispatcher.infer(created) if created.dispatcher.empty?
        @created[File.realpath(caller_locations(1, 1).first.path)] = created
      end

      def created_in(path)
        @created[File.realpath(path)]
      end
    end

    # The base of every function. One instance serves a whole compile.
    class Function
      class << self
        def dispatcher
          @dispatcher ||= Dispatcher.new
        end

        def dispatch(method, &declarations)
          dispatcher.add(Dispatch.new(method, dispatcher, &declarations))
        end

        def argument_mismatch(method, &declarations)
          dispatcher.add(Dispatch.new(method, dispatcher, mismatch: true, &declarations))
        end

        def local_types(&declarations)
          dispatcher.instance_eval(&declarations)
        end
      end

      def initialize(_closure_scope = nil, _loader = nil)
        super()
      end

      def loader
        Pops::Loader::Loader.new
      end

      def call(scope, *args, &block)
        catch(:no_such_key) { return self.class.dispatcher.dispatch(self, scope, args, &block) }
        args.grep(Pops::Lookup::Context).last.method_missing(:not_found)
      end

      def closure_scope
        Parser::Scope.top
      end

      def call_function(name, *args, &block)
        closure_scope.call_function(name, args, &block)
      end

      def inspect
        "#<function #{self.class.name}>"
      end
    end

    # A function that may be given the scope of its caller.
    class InternalFunction < Function
      def call_function_with_scope(scope, name, *args, &block)
        scope.call_function(name, args, &block)
      end
    end
  end
end
