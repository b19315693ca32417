# frozen_string_literal: true

module Puppet
  module Parser
    # `self` in an ERB template: each variable is an instance variable.
    class TemplateWrapper
      include Util
      include Util::Logging

      @translated = {}

      # A define renders one template many times, and translating it takes longer than running it.
      def self.translated(text, file)
        @translated.clear if @translated.size > 500
        @translated[[text.dup, file]] ||= Util.create_erb(text).tap { |template| template.filename = file }
      end

      def initialize(scope, file = nil, variables = nil)
        @__scope__ = scope
        @__file__ = file
        (variables || scope.to_hash).compact.each do |name, value|
          value = Bunraku::Variables.share(name, value)
          instance_variable_set("@#{name.gsub(/\W/, '_')}", value) unless name.match?(/\A\d/)
        end
      end

      def scope
        @__scope__
      end

      def file
        @__file__
      end

      def file=(name)
        @__file__ = Files.find_template(name) or raise ParseError, "Could not find template '#{name}'"
      end

      def has_variable?(name)
        scope.include?(name.to_s)
      end

      def classes
        scope.catalog.classes
      end

      def tags
        raise NotImplementedError, "Call 'all_tags' instead."
      end

      def all_tags
        scope.catalog.tags
      end

      def result(text = nil)
        TemplateWrapper.translated(text || FileSystem.read_preserve_line_endings(@__file__), @__file__).result(__binding__)
      end

      def to_s
        "template[#{@__file__ || 'inline'}]"
      end
      alias inspect to_s

      private

      # A binding with no local variables to hide the template's own methods.
      def __binding__
        binding
      end
    end
  end
end
