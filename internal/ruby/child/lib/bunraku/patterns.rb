# frozen_string_literal: true

module Bunraku
  # Providers build the same patterns for each line that they parse, and Ruby would compile each anew.
  module Patterns
    MOST = 2000
    @compiled = {}

    def self.compiled(source)
      @compiled.fetch(source) do
        @compiled.clear if @compiled.size == MOST
        @compiled[source] = yield
      end
    end

    def new(*args)
      source = args.first
      plain = args.size == 1 && equal?(Regexp) && source.instance_of?(String) && source.encoding == Encoding::UTF_8
      plain ? Patterns.compiled(source) { super } : super
    end
    ruby2_keywords(:new) if respond_to?(:ruby2_keywords, true)
  end
end

Regexp.singleton_class.prepend(Bunraku::Patterns)
