# frozen_string_literal: true

module Puppet
  module Util
    # Orders versions as the versioncmp function does.
    module Package
      PART = /[-.]|\d+|[^-.\d]+/.freeze
      # Separators sort before anything else.
      RANK = Hash.new(2).merge('-' => 0, '.' => 1).freeze

      def self.order(left, right)
        return RANK[left] <=> RANK[right] if RANK.key?(left) || RANK.key?(right)

        numbers = [left, right].all? { |part| part.match?(/\A[1-9]/) }
        numbers ? left.to_i <=> right.to_i : left.upcase <=> right.upcase
      end

      module_function

      def versioncmp(left, right, ignore_trailing_zeroes = false) # rubocop:disable Style/OptionalBooleanParameter
        left, right = [left, right].map { |text| text.sub(/\A([^-]*?)[.0]+(?=-|\z)/, '\1') } if ignore_trailing_zeroes
        unequal = left.scan(PART).zip(right.scan(PART)).find { |one, other| other && one != other }
        unequal ? Package.order(*unequal) : left <=> right
      end
    end
  end
end
