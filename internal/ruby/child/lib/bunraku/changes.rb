# frozen_string_literal: true

module Bunraku
  # Puppet hands a function its own objects, so what that changes in place shows in later code.
  # This watches a function's arguments and the variables that it looks up, and tells the engine.
  class Changes
    # Before is nil for a copy of a kept value.
    Watched = Struct.new(:value, :before, :report)

    class << self
      def reporting
        within(new) { yield.tap { @current.report } }
      end

      # For a template, whose changes Variables reports.
      def ignoring(&block)
        within(nil, &block)
      end

      # Returns the value. The block is called at the function's end if that has changed.
      def watch(value, &report)
        @current&.watch(value, report) if [Array, Hash, String].include?(value.class)
        value
      end

      private

      def within(changes)
        outer = @current
        @current = changes
        yield
      ensure
        @current = outer
      end
    end

    def initialize
      @watched = []
    end

    def watch(value, report)
      @watched << Watched.new(value, (snapshot(value) unless Kept.fresh_entry(value)), report)
    end

    def report
      @watched.each { |watched| watched.report.call unless unchanged?(watched) }
    end

    private

    def unchanged?(watched)
      watched.before ? snapshot(watched.value) == watched.before : Kept.give_back(watched.value)
    end

    def snapshot(value)
      Marshal.dump(value)
    rescue TypeError
      value.hash # it holds an object that cannot be dumped
    end
  end
end
