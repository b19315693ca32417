# frozen_string_literal: true

module Puppet
  module Util
    # The tags of a resource.
    module Tagging
      def tags
        (@tags ||= []).dup
      end

      def tags=(names)
        @tags = []
        tag(names)
      end

      def tag(*names)
        words = names.flatten.compact.map { |name| name.to_s.downcase }
        @tags = tags | words.flat_map { |word| [word, *word.split('::')] }
      end

      def tagged?(*names)
        names.flatten.any? { |name| tags.include?(name.to_s.downcase) }
      end

      def merge_tags_from(other)
        @tags = tags | other.tags.to_a
      end
    end
  end
end
