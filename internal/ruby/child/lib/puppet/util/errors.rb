# frozen_string_literal: true

module Puppet
  module Util
    # Raises errors that carry the place of the resource that they concern.
    module Errors
      def self.error_location(file, line = nil, column = nil)
        parts = { file: file, line: line, column: (column if line) }.reject { |_, part| part.to_s.empty? }
        parts.empty? ? '' : "(#{parts.map { |name, part| "#{name}: #{part}" }.join(', ')})"
      end

      def self.error_location_with_space(*place)
        error_location(*place).sub('(', ' (')
      end

      # Takes an optional class, the message and, after a message, its cause.
      def fail(*args)
        kind = args.first.is_a?(Class) ? args.shift : Puppet::Error
        cause = args.pop if args.size > 1
        raise adderrorcontext(kind.new(args.join(' ')), cause)
      end

      def devfail(message)
        self.fail(Puppet::DevError, message)
      end

      def adderrorcontext(error, cause = nil)
        if error.is_a?(ExternalFileError) && respond_to?(:line)
          error.file ||= file
          error.line ||= line
        end
        error.set_backtrace(cause.backtrace) if cause.is_a?(Exception)
        error
      end

      def error_context
        Errors.error_location_with_space(file, line)
      end
    end
  end
end
