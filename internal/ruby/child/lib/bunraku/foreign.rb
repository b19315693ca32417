# frozen_string_literal: true

module Bunraku
  # A value that only the engine can work with, such as a type or an object.
  # It goes back to the engine as itself.
  class Foreign
    def self.revive(handle, kind, text, *details)
      case kind
      when 'Type' then Puppet::Pops::Types.class_of(details.first).new(handle, text)
      when 'Callable' then Puppet::Pops::Evaluator::PuppetProc.wrap(handle, *details)
      when 'Timestamp' then Puppet::Pops::Time::Timestamp.new(handle, text)
      when 'Timespan' then Puppet::Pops::Time::Timespan.new(handle, text)
      when 'SemVer' then SemanticPuppet::Version.new(handle, text)
      when 'SemVerRange' then SemanticPuppet::VersionRange.new(handle, text)
      when 'Iterator' then Puppet::Pops::Types::Iterator.new(handle, text)
      else (text.start_with?('Puppet::LookupContext') ? Puppet::Pops::Lookup::Context : self).new(handle, text)
      end
    end

    def initialize(handle, text)
      @handle = handle
      @text = text
    end

    def to_wire
      ['handle', @handle]
    end

    def to_s
      @text.dup
    end
    alias inspect to_s

    def ==(other)
      other.class == self.class && other.to_s == @text
    end
    alias eql? ==

    def hash
      @text.hash
    end

    # Attributes and methods are those that the value has in Puppet's language.
    def method_missing(name, *args, &block)
      found, result = Blocks.lend(block) { |lent| Engine.call('method', self, name, args, lent) }
      raise Unsupported, "the method #{name} of #{@text}" unless found

      result
    end

    def respond_to_missing?(_name, _private = false)
      false
    end
  end

  # Ruby blocks that the engine may call back while it answers a call.
  module Blocks
    def self.lent
      Bunraku.thread_list(:bunraku_blocks)
    end

    def self.lend(block)
      return yield(nil) unless block
      return yield(block) if block.is_a?(Puppet::Pops::Evaluator::PuppetProc)

      begin
        lent.push(block)
        kinds = block.parameters.map(&:first)
        yield([lent.size - 1, kinds.count(:req) + kinds.count(:opt), kinds.include?(:rest)])
      ensure
        lent.pop
      end
    end

    def self.call(index, args)
      lent.fetch(index).call(*args)
    end
  end
end
