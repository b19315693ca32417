# frozen_string_literal: true

module Bunraku
  module Spec
    # compile: the catalog compiles, its types accept it, and it has no cycle.
    class Compile < Matcher
      # The compile itself refuses a relationship with a resource that is not there.
      def with_all_deps
        self
      end

      def and_raise_error(expected)
        @expected_error = expected
        self
      end

      def matches?(subject)
        @cycles = catalog_of(subject).judge('validate')
        @cycles.empty? && @expected_error.nil?
      rescue ::Puppet::Error => e
        @error = e
        @expected_error.is_a?(Regexp) ? @expected_error.match?(e.message) : @expected_error == e.message
      end

      def description
        return 'compile into a catalogue without dependency cycles' if @expected_error.nil?

        words = @expected_error.is_a?(Regexp) ? 'an error matching' : 'the error'
        "fail to compile and raise #{words} #{@expected_error.inspect}"
      end

      def failure_message
        return "error during compilation: #{explain(@error)}" if @error
        return "dependency cycles found: #{@cycles.join('; ')}" if @cycles.any?

        "expected that the catalogue would #{description}, but it compiles"
      end

      def failure_message_when_negated
        return "expected that the catalogue would compile but it does not: #{explain(@error)}" if @error

        'expected that the catalogue would not compile but it does'
      end
    end
  end
end
