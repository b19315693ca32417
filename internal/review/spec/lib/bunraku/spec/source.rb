# frozen_string_literal: true

module RSpec
  module Puppet
    # Puppet code that a spec passes where a value goes.
    class RawString
      attr_reader :inspect

      def initialize(code)
        @inspect = code
      end
    end

    # A secret that a spec passes or expects. An expected one may hold a Regexp.
    class Sensitive < ::Puppet::Pops::Types::PSensitiveType::Sensitive
      def inspect
        "Sensitive(#{unwrap.inspect})"
      end
      alias to_s inspect

      def sensitive?
        true
      end

      def ==(other)
        return false unless other.respond_to?(:unwrap)

        unwrap.is_a?(Regexp) ? unwrap.match?(other.unwrap) : unwrap == other.unwrap
      end
    end
  end
end

module Bunraku
  module Spec
    # Writes a spec's Ruby values as Puppet code.
    module Source
      class << self
        def value(given)
          case given
          when :undef, :default then given.to_s
          when Symbol then value(given.to_s)
          when Array then "[ #{given.map { |item| value(item) }.join(', ')} ]"
          when Hash then "{ #{given.map { |key, item| "#{value(key)} => #{value(item)}" }.join(', ')} }"
          else given.inspect.gsub('$') { '\$' }
          end
        end

        def declaration(type, titles, parameters)
          "#{type} { #{title(titles)}: #{parameters.map { |name, given| "#{name} => #{value(given)}" }.join(', ')} }"
        end

        private

        def title(given)
          return "[#{given.map { |one| title(one) }.join(', ')}]" if given.is_a?(Array)

          given.include?("'") ? given.inspect : "'#{given}'"
        end
      end
    end
  end
end
