# frozen_string_literal: true

module Bunraku
  module Spec
    # run, for a function.
    class Run < Matcher
      def with_params(*args)
        @args = args
        @shown_args = args.inspect[1..-2]
        self
      end

      def with_lambda(&block)
        @block = block
        self
      end

      def and_return(value)
        @returns = [value]
        self
      end

      def and_raise_error(kind, message = nil)
        @error_class, @message = kind.is_a?(String) || kind.is_a?(Regexp) ? [Exception, kind] : [kind, message]
        self
      end

      def matches?(function)
        raise ::Puppet::Error, "Unknown function '#{RSpec.current_example.example_group.top_level_description}'" unless function

        @call = "#{function.func_name}(#{@shown_args})"
        attempt(function)
        @error_class ? right_error? : @error.nil? && right_result?
      end

      def description
        "run #{@call} #{outcome ? "and #{outcome}" : 'without error'}"
      end

      def failure_message
        happened = @error ? "raised #{@error.class}: #{@error.message}" : "returned #{@result.inspect}"
        "expected #{@call} to #{outcome || 'run without error'}, but it #{happened}"
      end

      def failure_message_when_negated
        "expected #{@call} not to #{outcome || 'run without error'}, but it did"
      end

      private

      def attempt(function)
        @result = function.execute(*@args, &@block)
      rescue NotRun::Stopped
        raise
      rescue Exception => e # rubocop:disable Lint/RescueException
        @error = e
      end

      def right_error?
        return false unless @error && right_message?

        NotRun.doubt("only Puppet knows the class of the error: #{@error.message}") if guessed_wrong?
        @error.is_a?(@error_class)
      end

      def right_message?
        @message.is_a?(Regexp) ? @message.match?(@error.message) : @message.nil? || @message == @error.message
      end

      def guessed_wrong?
        @error.is_a?(Function::ClassGuessed) && !@error.is_a?(@error_class)
      end

      def right_result?
        return true unless @returns

        case (expected = @returns.first)
        when Regexp then !(@result =~ expected).nil?
        when RSpec::Mocks::ArgumentMatchers::KindOf, RSpec::Matchers::AliasedMatcher then expected === @result # rubocop:disable Style/CaseEquality
        else @result == expected
        end
      end

      def outcome
        return "#{@returns.first.is_a?(Regexp) ? 'match' : 'return'} #{@returns.first.inspect}" if @returns && !@error_class
        return unless @error_class
        return "raise an #{@error_class} with the message matching #{@message.inspect}" if @message.is_a?(Regexp)

        "raise an #{@error_class}#{"with the message #{@message.inspect}" if @message}"
      end
    end
  end
end
