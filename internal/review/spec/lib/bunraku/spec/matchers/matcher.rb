# frozen_string_literal: true

module Bunraku
  module Spec
    # What the matchers share. Their descriptions name examples in reports, so they are worded as rspec-puppet's are.
    class Matcher
      def supports_block_expectations?
        true
      end

      def supports_value_expectations?
        true
      end

      private

      def catalog_of(subject)
        subject.is_a?(Catalog) ? subject : subject.call
      end

      # Reads apache__vhost as Apache::Vhost.
      def type_name(spelled)
        spelled.split('__').map(&:capitalize).join('::')
      end

      # Adds to an error's message the engine's remedy, if it has one.
      def explain(error)
        "#{error.message}#{error.hint if error.respond_to?(:hint)}"
      end
    end
  end
end
