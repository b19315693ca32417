# frozen_string_literal: true

# Semantic versions and their ranges, which the engine reads.
module SemanticPuppet
  # Makes a value of one of the engine's types from its text.
  module Parsed
    def parse(text)
      Bunraku::Engine.call('create', self == Version ? 'SemVer' : 'SemVerRange', text.to_s)
    rescue Puppet::PreformattedError => e
      raise self == Version ? Version::ValidationFailure : ArgumentError, e.message
    end
  end

  # A version.
  class Version < Bunraku::Foreign
    class ValidationFailure < ArgumentError; end
    extend Parsed
    include Comparable

    def self.valid?(text)
      parse(text) && true
    rescue ValidationFailure
      false
    end

    %i[major minor patch].each_with_index { |part, index| define_method(part) { @text.split('.')[index].to_i } }

    def prerelease
      @text[/\A[\d.]+-([^+]+)/, 1]
    end

    def build
      @text[/\+(.+)/, 1]
    end

    def stable?
      prerelease.nil?
    end

    def <=>(other)
      precedence <=> other.precedence if other.is_a?(Version)
    end

    protected

    # A prerelease comes before its release, and in it a number before a word.
    def precedence
      [major, minor, patch, stable? ? 1 : 0, prerelease.to_s.split('.').map do |part|
                                               part.match?(/\D/) ? [1, part] : [0, part.to_i]
                                             end]
    end
  end

  # A range of versions.
  class VersionRange < Bunraku::Foreign
    extend Parsed

    def include?(version)
      Puppet::Pops::Types::TypeParser.new.parse("SemVer['#{@text}']").instance?(version)
    end
    alias cover? include?
    alias member? include?
    alias === include?
  end
end
