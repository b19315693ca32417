# frozen_string_literal: true

# The errors of the API.
module Puppet
  # The base of the errors that plugins raise and rescue.
  class Error < RuntimeError
    attr_accessor :original

    def initialize(message = nil, original = nil)
      super(message.is_a?(String) ? message.scrub : message)
      @original = original
    end
  end

  # An error that names a place in a manifest or a data file.
  module ExternalFileError
    attr_accessor :file, :line, :pos

    def initialize(message = nil, file = nil, line = nil, *rest)
      super(message, rest.grep(Exception).first)
      @file = file
      @line = line
      @pos = rest.grep(Integer).first
    end

    def to_s
      super + Util::Errors.error_location_with_space(file, line, pos)
    end
  end

  %i[ParseError ResourceError DevError].each { |name| const_set(name, Class.new(Error).include(ExternalFileError)) }

  class ParseErrorWithIssue < ParseError; end

  # What a plugin sees of an error in code that it called.
  class PreformattedError < ParseErrorWithIssue
    include Bunraku::FromEngine
  end

  class ExecutionFailure < Error; end
  class MissingCommand < Error; end

  # The errors that Hiera backends raise.
  class DataBinding
    class LookupError < Error; end
    class RecursiveLookupError < LookupError; end
  end
end

module Bunraku
  # The use of a part of Puppet's API that is not here. The message is its name.
  class Unsupported < Puppet::Error; end
end
