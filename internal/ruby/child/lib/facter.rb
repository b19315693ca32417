# frozen_string_literal: true

# Custom facts, and the way for any plugin to read a fact.
module Facter
  require 'facter/execution'
  require 'facter/fact'

  # The facts of the files of facts, and those that other plugins add.
  @from_files = {}
  @added = {}
  @depth = 0
  @core = {}
  # The names that plugins have flushed. The default is true once they have flushed all.
  @flushed = Hash.new(false)

  class << self
    def add(name, options = {}, &definition)
      define_fact(name).tap { |fact| fact.add(options, &definition) }
    end

    def define_fact(name, _options = {}, &definition)
      table = @depth.positive? ? @from_files : @added
      fact = table[name.to_s.downcase] ||= Util::Fact.new(name)
      fact.instance_eval(&definition) if definition
      fact
    end

    # A dotted name reaches into a structured fact.
    def value(query)
      whole = top(query.to_s.downcase)
      name, *keys = query.to_s.split('.')
      return whole if !whole.nil? || keys.empty?

      keys.reduce(top(name.downcase)) { |part, key| part.is_a?(Array) ? part[key.to_i] : (part[key] if part.is_a?(Hash)) }
    end

    def fact(name)
      visible[name.to_s.downcase] || (Util::Fact.new(name) unless core_value(name).nil?)
    end
    alias [] fact

    # As in Facter, the lack of a value is not remembered.
    def core_value(name)
      question = [name.to_s.downcase, @depth.positive?]
      @core[question] = Bunraku::Engine.call('fact', *question, @flushed[question.first]) if @core[question].nil?
      @core[question]
    end

    def flush_core(name)
      @flushed[name.to_s] = true
      @core.delete_if { |question, _| question.first == name.to_s }
    end

    def to_hash
      Bunraku::Engine.call('facts', @depth.positive?).merge(visible.transform_values(&:value).compact)
    end

    def list
      to_hash.keys.sort
    end

    def each(&block)
      to_hash.each(&block)
    end

    # Makes the next reading of each fact resolve it again.
    def clear
      flush
    end
    alias reset clear

    def custom_names
      @from_files.keys
    end

    # While a custom fact is loaded or resolved, the engine gives only the other facts.
    def in_fact
      @depth += 1
      yield
    ensure
      @depth -= 1
    end

    def flush
      @added.merge(@from_files).each_value(&:flush)
      @flushed.default = true
      @core.clear
    end

    def version
      core_value(:facterversion)
    end

    # Every fact is loaded before any is resolved, so there is nothing to do.
    def loadfacts; end

    def debugging?
      Puppet::Util::Log.sendlevel?(:debug)
    end

    { debug: :debug, warn: :warning }.each do |method, level|
      define_method(method) { |message| Puppet.send(level, "Facter: #{message}") }
      define_method("#{method}once") { |message| send(method, message) if Puppet::Util::Log.first?([method, message]) }
    end

    def log_exception(error, message = nil)
      Puppet.err("Facter: #{message || error.message}")
    end

    private

    # Other plugins get the files' facts from the engine, which may have resolved them without Ruby.
    def visible
      @depth.positive? ? @added.merge(@from_files) : @added
    end

    def top(name)
      fact = visible[name]
      fact ? fact.value : core_value(name)
    end
  end
end
