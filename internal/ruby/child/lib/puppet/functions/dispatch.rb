# frozen_string_literal: true

module Puppet
  module Functions
    # Chooses among a function's signatures.
    class Dispatcher
      def initialize
        @dispatches = []
        @aliases = []
        @types = Hash.new { |known, text| known[text] = Bunraku::Engine.call('type.parse', text, @aliases) }
      end

      def add(dispatch)
        @dispatches << dispatch
      end

      def empty?
        @dispatches.empty?
      end

      # Declares a local alias, "Name = Type".
      def type(assignment)
        @aliases << assignment.split('=', 2).map(&:strip)
      end

      def resolve(type)
        type.is_a?(String) ? @types[type] : type
      end

      # Takes the signature from the method that is named for the function.
      def infer(function)
        name = function.name.split('::').last
        unless function.method_defined?(name)
          raise ArgumentError, "Function Creation Error, cannot create a default dispatcher for function '#{name}', " \
                               'no method with this name found'
        end

        forms = { req: :param, opt: :optional_param, rest: :repeated_param }
        parameters = function.instance_method(name).parameters
        add(Dispatch.new(name, self) do
          parameters.each { |kind, label| send(forms[kind], 'Any', label) if forms[kind] }
        end)
      end

      def dispatch(function, scope, args, &block)
        chosen = @dispatches.find { |dispatch| dispatch.accepts?(args, block) }
        return chosen.invoke(function, scope, args, block) if chosen

        signatures = @dispatches.reject(&:mismatch?).map(&:signature)
        raise ArgumentError, Bunraku::Engine.call('type.refusal', function.class.name, signatures, args, block_of(block))
      end

      private

      def block_of(block)
        block if block.is_a?(Pops::Evaluator::PuppetProc)
      end
    end

    # One signature, and the words that declare it.
    class Dispatch
      Parameter = Struct.new(:type, :name, :optional, :repeated)

      def initialize(method, dispatcher, mismatch: false, &declarations)
        @method = method
        @dispatcher = dispatcher
        @mismatch = mismatch
        @parameters = []
        @injected = []
        instance_eval(&declarations) if declarations
      end

      { param: [false, false], required_param: [false, false], optional_param: [true, false],
        repeated_param: [true, true], optional_repeated_param: [true, true],
        required_repeated_param: [false, true] }.each do |word, (optional, repeated)|
        define_method(word) do |type, name|
          last = @parameters.last
          raise ArgumentError, 'Parameters cannot be added after a repeated parameter' if last&.repeated
          raise ArgumentError, 'A required parameter cannot be added after an optional parameter' if last&.optional && !optional

          @parameters << Parameter.new(type, name, optional, repeated)
        end
      end

      def block_param(*type_and_name)
        @block = type_and_name.size == 2 ? type_and_name.first : 'Callable'
      end
      alias required_block_param block_param

      def optional_block_param(*type_and_name)
        @block = "Optional[#{block_param(*type_and_name)}]"
      end

      def return_type(type)
        @returns = type
      end

      def scope_param
        @injected << [@parameters.size + @injected.size, ->(scope) { scope }]
      end

      def cache_param
        cache = Cache.new
        @injected << [@parameters.size + @injected.size, ->(_scope) { cache }]
      end

      def mismatch?
        @mismatch
      end

      def accepts?(args, block)
        return false if args.size < @parameters.count { |parameter| !parameter.optional }
        return false if args.size > @parameters.size && !@parameters.last&.repeated

        accepts_block?(block) && args.each_with_index.all? do |value, index|
          instance?(@dispatcher.resolve((@parameters[index] || @parameters.last).type), value)
        end
      end

      def invoke(function, scope, args, block)
        args = args.dup
        @injected.each { |index, source| args.insert([index, args.size].min, source.call(scope)) }
        result = function.send(@method, *args, &block)
        raise ArgumentError, "'#{function.class.name}' #{result}" if @mismatch
        return result unless @returns

        Pops::Types::TypeAsserter.assert_instance_of("value returned from function '#{@method}'",
                                                     @dispatcher.resolve(@returns), result)
      end

      def signature
        [@parameters.map { |one| [@dispatcher.resolve(one.type), *one.to_a.drop(1)] }, @dispatcher.resolve(@block)]
      end

      private

      # The engine checks a large argument against a type once, however often it is passed.
      def instance?(type, value)
        answers = Bunraku::Kept.fresh_entry(value)&.answers or return type.instance?(value)

        answers.fetch(type.to_wire) { |handle| answers[handle] = type.instance?(value) }
      end

      def accepts_block?(block)
        return block.nil? unless @block

        (block && !block.is_a?(Pops::Evaluator::PuppetProc)) || @dispatcher.resolve(@block).instance?(block)
      end
    end

    # What cache_param gives: a hash for each owner, kept for the compile.
    class Cache
      def retrieve(owner)
        (@hashes ||= {})[owner.__id__] ||= {}
      end
    end
  end
end
