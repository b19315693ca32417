# frozen_string_literal: true

require 'json'

# Puppet's old name for JSON, which takes bytes that are not UTF-8.
module PSON
  ParserError = JSON::ParserError

  class << self
    def parse(text, _options = {})
      parsed = JSON.parse(text)
      raise ParserError, "source '#{text.strip[0, 20]}' not in PSON!" unless parsed.is_a?(Hash) || parsed.is_a?(Array)

      parsed
    end
    alias load parse

    def generate(value)
      JSON.generate(value)
    end
    alias dump generate

    def pretty_generate(value)
      JSON.pretty_generate(value)
    end
  end
end

# Gives every object its PSON text.
class Object
  def to_pson(*)
    PSON.generate(self)
  end
end
