# frozen_string_literal: true

module Bunraku
  module Spec
    # have_resource_count, have_class_count and have_TYPE_resource_count.
    class Count < Matcher
      def initialize(type, count)
        super()
        @type = type_name(type)
        @count = count.to_i
      end

      def matches?(subject)
        @found = catalog_of(subject).ask('count', @type)
        @found == @count
      end

      def description
        noun = { 'Class' => 'class', 'Resource' => 'resource' }.fetch(@type, "#{@type} resource")
        "contain exactly #{@count} #{noun}#{unless @count == 1
                                              @type == 'Class' ? 'es' : 's'
                                            end}"
      end

      def failure_message
        "expected that the catalogue would #{description} but it contains #{@found}"
      end

      def failure_message_when_negated
        "expected that the catalogue would not #{description} but it does"
      end
    end
  end
end
