# frozen_string_literal: true

module Bunraku
  # Raised in a plugin that has run out of time. A plain `rescue` lets it pass.
  class Hung < Exception; end # rubocop:disable Lint/InheritException

  # Raised for a file of Puppet's or Facter's that is not here.
  class MissingFile < LoadError; end

  # An error that the engine raised. If it comes back to the engine unchanged,
  # the token lets the engine go on with the original.
  module FromEngine
    attr_accessor :token
  end

  # Carries return() or a lookup's not_found through a plugin.
  class Jump < Exception # rubocop:disable Lint/InheritException
    include FromEngine
  end

  # Carries break() to the plugin that iterates.
  class Break < StopIteration
    include FromEngine
  end

  # Describes an exception to the engine.
  module Failure
    FRAME = /\A(.+?):(\d+)(?::|\z)/.freeze

    class << self
      def describe(error)
        file, line = place(error)
        { 'message' => message(error), 'file' => file, 'line' => line.to_i, 'fault' => fault?(error),
          'own' => own?(error), 'token' => (error.token if error.is_a?(FromEngine)), 'trace' => error.backtrace.to_a }
      end

      # The message, with the place if the plugin itself is at fault.
      def explain(error)
        file, line = place(error)
        fault?(error) && file ? "#{message(error)} (plugin: #{file}, line: #{line})" : message(error)
      end

      def message(error)
        return "the plugin called exit with status #{error.status}" if error.is_a?(SystemExit)

        missing = missing_api(error)
        missing ? "bunraku's plugin API does not have #{missing}" : without_receiver(error)
      end

      # The innermost line of a plugin that led to the error.
      def place(error)
        error = error.cause while error.cause && error.message.include?(error.cause.message)
        lines = error.backtrace.to_a
        lines = [error.message, *lines] if error.is_a?(SyntaxError)
        lines.map { |line| FRAME.match(line)&.captures }.compact.find { |file, _| Plugins.own?(file) }
      end

      # Whether the plugin would meet this error in Puppet too, where Facter logs it and goes on.
      def own?(error)
        return false unless error.is_a?(StandardError) || error.is_a?(ScriptError)

        !error.is_a?(FromEngine) && !error.is_a?(MissingFile) && missing_api(error).nil?
      end

      # The name of the part of the API whose lack caused an error, or nil.
      def missing_api(error)
        return error.message if error.is_a?(Unsupported)
        return unless error.is_a?(NameError) && (owner = api_name(error))

        "#{owner}#{error.is_a?(NoMethodError) ? '.' : '::'}#{error.name}"
      end

      private

      def fault?(error)
        error.is_a?(Unsupported) || !error.is_a?(StandardError) || !missing_api(error).nil?
      end

      # Types and providers are the plugin's own classes, whatever their names.
      def api_name(error)
        receiver = error.receiver
        name = (receiver.is_a?(Module) ? receiver : receiver.class).to_s
        return if !error.is_a?(NoMethodError) && !error.name.to_s.match?(/\A[A-Z]/)

        name if name.match?(/\A(Puppet|Facter)(\z|::)/) && !name.match?(/\APuppet::(Type|Provider)::/)
      rescue ArgumentError
        nil
      end

      # Ruby quotes the receiver of a missing method, which may be a secret.
      def without_receiver(error)
        text = error.message.to_s
        error.is_a?(NameError) ? text.sub(/ for (?!nil|true|false).*[^:]:(?!Class|Module)([A-Z][\w:]*)\z/m, ' for a \1') : text
      end
    end
  end
end
