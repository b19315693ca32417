# frozen_string_literal: true

module Puppet
  # The engine's settings. What a plugin sets lasts only in this process.
  class Settings
    include Enumerable

    SYMBOLS = %i[strict default_file_terminus].freeze
    SECTIONS = %i[main agent server].freeze

    # The settings as one section of puppet.conf leaves them.
    Values = Struct.new(:section) do
      def interpolate(name)
        Bunraku::Engine.call('setting', name, section)
      end
      alias_method :lookup, :interpolate
    end

    # Puppet files each setting under one section. Here each is under all.
    module AnySection
      def self.==(other)
        SECTIONS.include?(other)
      end
    end

    # One setting.
    Setting = Struct.new(:name, :section) do
      def value
        Puppet[name]
      end

      def deprecated?
        false
      end
    end

    def initialize
      @values = Hash.new do |known, name|
        value = Bunraku::Engine.call('setting', name)
        known[name] = SYMBOLS.include?(name) ? value&.to_sym : value
      end
    end

    def [](name)
      @values[name.to_sym]
    end

    def []=(name, value)
      @values[name.to_sym] = value
    end

    def value(name, _environment = nil)
      self[name]
    end

    def values(_environment, section)
      Values.new(section)
    end

    def setting(name)
      Setting.new(name.to_sym, AnySection) if valid?(name)
    end

    def each
      Bunraku::Engine.call('settings').each_key { |name| yield name.to_sym, Setting.new(name.to_sym, AnySection) }
    end

    def eachsection(&block)
      SECTIONS.each(&block)
    end

    def valid?(name)
      !self[name].nil?
    end
    alias include? valid?

    def set_by_cli?(name) # rubocop:disable Naming/AccessorMethodName
      Bunraku::Engine.call('settings').fetch(name.to_s, false)
    end

    def global_defaults_initialized?
      true
    end
    alias app_defaults_initialized? global_defaults_initialized?
  end

  # Whether this is an agent's run, a server's compile or a user's command.
  RunMode = Struct.new(:name) do
    %i[agent server user].each { |mode| define_method("#{mode}?") { name == mode } }
    alias_method :master?, :server?
  end
end
