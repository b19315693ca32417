# frozen_string_literal: true

module Puppet
  class Provider
    # Where a provider can work, and where it is the one to choose.
    module Suitability
      # Any other kind of confine names a setting or a fact.
      TESTS = %i[binary exists feature true false].freeze

      def confine(tests)
        tests = tests.dup
        binary = tests.delete(:for_binary)
        tests.each { |kind, values| confines << [binary ? :binary : kind.to_sym, values.is_a?(Array) ? values : [values]] }
      end

      # Asked afresh each time, since the run may install what is missing.
      def suitable?(_short = nil)
        kind, values = confines.find { |confine| !satisfied?(*confine) }
        debug { "is not suitable: #{kind} #{values.join(', ')}" } if kind
        kind.nil?
      end

      def defaultfor(facts)
        defaults << facts
      end

      def notdefaultfor(facts)
        exclusions << facts
      end

      def default?
        !default_match.nil?
      end

      def default_match
        defaults.find { |facts| describes_node?(facts) } if exclusions.none? { |facts| describes_node?(facts) }
      end

      # More matching facts win, and then a longer ancestry.
      def specificity
        (default_match.to_h.size * 100) + ancestors.grep(Class).size
      end

      private

      def confines
        @confines ||= []
      end

      def defaults
        @defaults ||= []
      end

      def exclusions
        @exclusions ||= []
      end

      def satisfied?(kind, values)
        return values.any? if kind == :any
        return values.all? { |value| passes?(kind, value) } if TESTS.include?(kind)

        one_of?(Puppet.settings.valid?(kind) ? Puppet[kind] : Facter.value(kind), values)
      end

      def passes?(test, value)
        case test
        when :binary then value && Util.which(value)
        when :exists then value && File.exist?(value)
        when :feature then Puppet.features.send("#{value}?")
        when :true then called(value)
        else !called(value)
        end
      end

      def called(value)
        value.respond_to?(:call) ? value.call : value
      end

      def one_of?(actual, values)
        values.any? { |value| value.to_s.casecmp?(actual.to_s) }
      end

      def describes_node?(facts)
        facts.all? do |fact, wanted|
          next Puppet.features.send("#{wanted}?") if fact == :feature

          actual = Facter.value(fact).to_s.downcase
          patterns, words = [wanted].flatten.partition { |value| value.is_a?(Regexp) }
          !actual.empty? && (one_of?(actual, words) || patterns.any? { |pattern| pattern.match?(actual) })
        end
      end
    end
  end
end
