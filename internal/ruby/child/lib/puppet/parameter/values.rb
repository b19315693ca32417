# frozen_string_literal: true

module Puppet
  class Parameter
    # One permitted value, a word or a pattern, and how a property reaches it.
    class Value
      attr_reader :name, :aliases
      attr_accessor :block, :method, :event, :required_features, :invalidate_refreshes

      def initialize(name)
        @name = name.is_a?(Regexp) ? name : word(name)
        @aliases = []
      end

      def regex?
        name.is_a?(Regexp)
      end

      def alias(other)
        aliases << word(other)
      end

      def match?(value)
        regex? ? name.match?(value.to_s) : [name, *aliases].any? { |known| known.to_s == value.to_s }
      end

      private

      def word(value)
        value == '' ? value : value.to_s.to_sym
      end
    end

    # The permitted values of an attribute. If there are none, all are.
    class ValueCollection
      def initialize
        @values = {}
      end

      def newvalue(name, options = {}, &block)
        value = Value.new(name)
        options.each { |option, setting| value.send("#{option}=", setting) unless option == :call }
        value.block = block
        value.method ||= "set_#{value.name}" if block && !value.regex?
        @values[value.name] = value
      end

      def newvalues(*names)
        names.each { |name| newvalue(name) }
      end

      def aliasvalue(name, other)
        (match?(other) or raise DevError, "Cannot alias nonexistent value #{other}").alias(name)
      end

      def empty?
        @values.empty?
      end

      def value(name)
        @values[name]
      end

      def values
        @values.keys.grep_v(Regexp)
      end

      def regexes
        @values.keys.grep(Regexp).map(&:inspect)
      end

      # Words are tried before patterns.
      def match?(given)
        patterns, words = @values.values.partition(&:regex?)
        (words + patterns).find { |value| value.match?(given) }
      end

      def munge(given)
        found = match?(given)
        found && !found.regex? ? found.name : given
      end

      def validate(given)
        return if empty? || match?(given)

        raise ArgumentError, ["Invalid value #{given.inspect}.",
                              ("Valid values are #{values.join(', ')}." if values.any?),
                              ("Valid values match #{regexes.join(', ')}." if regexes.any?)].compact.join(' ')
      end
    end
  end
end
