# frozen_string_literal: true

module Bunraku
  module Spec
    # allow_value and allow_values, for a type alias.
    class AllowValue < Matcher
      def initialize(values)
        super()
        @values = values
      end

      def matches?(subject)
        @refusals = @values.map { |value| refusal(subject, value) }.compact
        @refusals.empty?
      end

      def description
        "match value#{'s' unless @values.size == 1} #{@values.map(&:inspect).join(', ')}"
      end

      def failure_message
        "expected that the type alias would #{description} but it raised: #{@refusals.join(', ')}"
      end

      def failure_message_when_negated
        "expected that the type alias would not #{description} but it does"
      end

      private

      def refusal(subject, value)
        subject.call(value)
        nil
      rescue ::Puppet::Error => e
        explain(e)
      end
    end
  end
end
