# frozen_string_literal: true

module Bunraku
  module Spec
    # One parameter that `with` wants, or that `without` does not. A value of nil wants it unset either way.
    Parameter = Struct.new(:name, :value, :wanted) do
      def description
        return "#{name} #{'un' unless wanted}defined" if value.nil?
        return "#{name} #{'not ' unless wanted} supplied string" if name == :content && value.is_a?(String)

        "#{name} #{wanted ? '=' : '!'}#{value.is_a?(Regexp) ? '~' : '>'} #{value.inspect}"
      end

      def holds?(actual)
        return actual.nil? if value.nil?

        fits?(value, value.is_a?(Array) && !actual.is_a?(Array) ? [actual] : actual)
      end

      def complaint(actual)
        return "#{name} undefined but it is set to #{shown(actual)}" if value.nil?

        is = actual.nil? ? 'is not set' : "is set to #{shown(actual)}"
        "#{name} #{'not ' unless wanted}#{value.is_a?(Regexp) ? 'matching' : 'set to'} #{value.inspect} but it #{is}"
      end

      private

      # Scalars are compared as text. As in rspec-puppet, `without` given a value needs the
      # parameter to be set to some other, and never holds for an array or a hash.
      def fits?(expected, actual)
        return expected.call(actual) == wanted if expected.is_a?(Proc)
        return false if actual.nil? && !expected.nil?

        case expected
        when Regexp then expected.match?(actual.to_s) == wanted
        when Array, Hash then wanted && members_fit?(expected, actual)
        when RSpec::Puppet::Sensitive then expected == actual
        else (expected.to_s == actual.to_s) == wanted
        end
      end

      def members_fit?(expected, actual)
        return false unless actual.instance_of?(expected.class) && actual.size == expected.size

        (expected.is_a?(Hash) ? expected.keys : expected.each_index).all? { |key| fits?(expected[key], actual[key]) }
      end

      # A text of many lines is shown as the file would have it.
      def shown(actual)
        return 'a Sensitive value' if actual.is_a?(RSpec::Puppet::Sensitive)
        return actual.inspect unless actual.is_a?(String) && actual.valid_encoding? && actual.chomp.include?("\n")

        value.is_a?(String) ? 'the text in the diff' : "\n#{actual.gsub(/^/, '  | ')}"
      end
    end
  end
end
