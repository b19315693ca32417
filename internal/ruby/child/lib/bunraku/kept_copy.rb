# frozen_string_literal: true

module Bunraku
  module Kept
    # One copy of a kept value, with flat lists of its parts. Ruby compares
    # those several times as fast as it could copy or dump the whole.
    class Copy
      attr_reader :value

      def initialize(value)
        @value = value
        @numbers = {}.compare_by_identity
        number(value)
        @strings = @numbers.keys.grep(String)
        @texts = @strings.map(&:dup)
        @collections = @numbers.keys.select { |part| collection?(part) }
        leaves, @branches = @collections.partition { |part| leaf?(part) }
        @leaf_hashes, @leaf_arrays = leaves.partition { |leaf| leaf.is_a?(Hash) }
        @plain = @numbers.each_key.all? { |part| plain_part?(part) }
        @shape = shape
      end

      def plain?
        @plain
      end

      # True only if it is as it came. Its owner has to look closer otherwise.
      def untouched?
        same_texts? && shape.eql?(@shape)
      end

      def same_texts?
        @plain && @strings.eql?(@texts)
      end

      # New collections around the same strings, or nil if it holds more than plain data.
      def duplicate
        (@duplicator ||= duplicator(@value)).call if @plain
      end

      private

      # The items of a branch go by identity, since hashes are equal whatever their order.
      def shape
        [@collections.map(&:size), @leaf_hashes.flat_map(&:flatten), @leaf_arrays.flatten(1),
         @branches.flat_map { |branch| items(branch) }.map(&@numbers)]
      end

      def number(part)
        return if @numbers.key?(part)

        @numbers[part] = @numbers.size
        items(part).each { |item| number(item) } if collection?(part)
      end

      def items(collection)
        collection.is_a?(Hash) ? collection.flatten : collection
      end

      def collection?(part)
        part.is_a?(Hash) || part.is_a?(Array)
      end

      def leaf?(part)
        !collection?(part) || items(part).none? { |item| collection?(item) }
      end

      def plain_part?(part)
        case part
        when Hash then part.each_key.none? { |key| collection?(key) }
        when Array, String, Integer, Symbol, true, false, nil then true
        when Float then !part.zero? # the two zeros may pass for each other
        end
      end

      def duplicator(part)
        return -> { part } unless collection?(part)
        return -> { part.dup } if leaf?(part)

        children = part.is_a?(Hash) ? part.values : part
        rebuild = part.is_a?(Hash) ? :transform_values : :map
        return -> { part.send(rebuild, &:dup) } if children.all? { |child| collection?(child) && leaf?(child) }

        makers = part.send(rebuild) { |child| duplicator(child) }
        -> { makers.send(rebuild, &:call) }
      end
    end
  end
end
