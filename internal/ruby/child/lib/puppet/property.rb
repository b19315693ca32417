# frozen_string_literal: true

require 'puppet/parameter'

module Puppet
  # An attribute that is read from the machine, and changed if it differs.
  # Plugins use @should, which is always an array of munged values.
  class Property < Parameter
    class << self
      attr_accessor :unmanaged, :idempotent

      def array_matching
        @array_matching || :first
      end

      def array_matching=(mode)
        @array_matching = mode.to_sym
        return if %i[first all].include?(@array_matching)

        raise ArgumentError, "Supported values for Property#array_matching are 'first' and 'all'"
      end

      def newvalue(name, options = {}, &block)
        value_collection.newvalue(name, options, &block).tap do |value|
          define_method(value.method, &block) if block && value.method
        end
      end

      def value_name(given)
        value_collection.match?(given)&.name
      end

      def value_option(name, option)
        value_collection.value(name)&.send(option)
      end
    end

    attr_reader :shouldorig

    def should
      return unless defined?(@should)

      match_all? ? @should.map { |kept| unmunge(kept) } : unmunge(@should.first)
    end

    def should=(given)
      @shouldorig = given.is_a?(Array) ? given : [given]
      @shouldorig.each { |one| validate(one) }
      @should = @shouldorig.map { |one| munge(one) }
    end

    def value
      should
    end

    def value=(given)
      self.should = given
    end

    def match_all?
      self.class.array_matching == :all
    end

    def unsafe_validate(given)
      super
      needed = Array(permitted(given)&.required_features)
      return if needed.empty? || provider.satisfies?(needed)

      raise ArgumentError,
            "Provider #{provider.class.name} must have features '#{needed.join(', ')}' to set '#{name}' to '#{given}'"
    end

    def retrieve
      provider.send(name)
    end

    def safe_insync?(current)
      !@should || insync?(current)
    end

    def insync?(current)
      return true if @should.empty?
      return @should.any? { |wanted| property_matches?(current, wanted) } unless match_all?

      current.is_a?(Array) && [@should, @should.map(&:to_s)].include?(current)
    end

    def property_matches?(current, wanted)
      [wanted, wanted.to_s].any? { |form| current == form }
    end

    def sync
      devfail('Got a nil value for should') unless should
      set(should)
    end

    def set(wanted)
      value = permitted(wanted)
      return reach(value.method, wanted) if value&.method && respond_to?(value.method)

      value&.block ? instance_eval(&value.block) : call_provider(wanted)
    end

    def call_provider(wanted)
      self.fail("#{name} cannot handle values of type #{wanted.inspect}") unless provider
      self.fail("The #{provider.class.name} provider can not handle attribute #{name}") unless provider.respond_to?("#{name}=")
      provider.send("#{name}=", wanted)
    end

    def is_to_s(value)
      self.class.format_value_for_display(value)
    end
    alias should_to_s is_to_s

    def change_to_s(from, to)
      return "defined '#{name}' as #{should_to_s(to)}" if from == :absent
      return "undefined '#{name}' from #{is_to_s(from)}" if [:absent, [:absent]].include?(to)

      "#{name} changed #{is_to_s(from)} to #{should_to_s(to)}"
    end

    def event_name
      wanted = should
      named = self.class.value_option(wanted, :event)
      return named if named
      return :"#{name}_changed" unless name == :ensure

      :"#{resource.type}_#{{ present: 'created', absent: 'removed' }.fetch(wanted, 'changed')}"
    end

    private

    def permitted(value)
      self.class.value_collection.match?(value)
    end

    def reach(method, wanted)
      send(method)
    rescue Error
      raise
    rescue StandardError => e
      shown = sensitive ? '[redacted]' : wanted
      self.fail(ResourceError, "Could not set '#{shown}' on #{name}: #{Bunraku::Failure.explain(e)}", e)
    end
  end
end

require 'puppet/property/kinds'
