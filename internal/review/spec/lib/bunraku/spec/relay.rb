# frozen_string_literal: true

module Bunraku
  module Spec
    # A worker's reporter. It sends what happens to the first process, where RSpec's real reporter is.
    class Relay
      # All that formatters read of an example that has run.
      Outcome = Struct.new(:description, :full_description, :run_time, :pending_message, :pending_fixed,
                           :exception, :pending_exception, :extra_failure_lines)

      # An exception as plain data, since its class or what it holds may exist only in the worker.
      Raised = Struct.new(:class_name, :message, :backtrace, :cause) do
        def self.from(error)
          error && new(error.class.name, error.message.to_s.dup, error.backtrace, from(error.cause))
        end

        def revive
          name = class_name
          inner = cause&.revive
          kind = Class.new(StandardError) { define_method(:cause) { inner } }
          kind.meta_def(:name) { name }
          kind.new(message).tap { |error| error.set_backtrace(backtrace) }
        end
      end

      def initialize(pipe)
        @pipe = pipe
        @pipe.sync = false
      end

      def example_finished(example)
        result = example.execution_result
        metadata = example.metadata
        outcome = Outcome.new(metadata[:description], metadata[:full_description], result.run_time, result.pending_message,
                              result.pending_fixed, Raised.from(result.exception), Raised.from(result.pending_exception),
                              metadata[:extra_failure_lines])
        post(:outcome, example.id, outcome)
        @pipe.flush if result.exception
      end

      def example_group_finished(_group)
        @pipe.flush
      end

      def message(text)
        post(:message, text)
      end

      def deprecation(details)
        post(:deprecation, details.transform_values { |value| value&.to_s })
      end

      def notify_non_example_exception(error, context)
        post(:error, Raised.from(error), context)
      end

      # The first process counts the failures, and ends the workers.
      def fail_fast_limit_met?
        false
      end

      %i[example_group_started example_started example_passed example_failed example_pending publish].each do |event|
        define_method(event) { |*| nil }
      end

      private

      def post(*notice)
        bytes = Marshal.dump(notice)
        @pipe.write([bytes.bytesize].pack('N'), bytes)
      end
    end
  end
end
