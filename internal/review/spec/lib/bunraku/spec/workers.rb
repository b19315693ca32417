# frozen_string_literal: true

require 'bunraku/spec/batches'
require 'bunraku/spec/relay'

module Bunraku
  module Spec
    # Runs the examples in forks of the process that loaded them. That process then walks the
    # groups as RSpec always does, and takes each example's outcome from whichever fork ran it.
    # So the order, the formatters and the exit status are those of a plain run.
    module Workers
      # Starts the forks once before(:suite) has run, and ends them before after(:suite).
      module Suite
        def with_suite_hooks(&block)
          dry_run? ? super : super { Workers.supervise(&block) }
        end
      end

      # Keeps a fork to its batch, and the first process from the hooks that the forks run.
      module Group
        def run(*)
          Workers.batch.nil? || Workers.batches.leads_to?(Workers.batch, self) ? super : true
        end

        def run_examples(*)
          Workers.batch.nil? || Workers.batches.holds?(Workers.batch, self) ? super : true
        end

        def run_before_context_hooks(*)
          super unless Workers.supervising?
        end

        def run_after_context_hooks(*)
          super unless Workers.supervising?
        end
      end

      # Reports an outcome from a fork as its own.
      module Example
        def run(_instance, reporter)
          return super unless Workers.supervising?

          outcome = Workers.outcome(self)
          return true if outcome.nil? && RSpec.world.wants_to_quit

          start(reporter)
          @exception = RuntimeError.new('The Ruby process that ran this example ended before reporting it') unless outcome
          adopt(outcome) if outcome
          finish(reporter)
        end

        private

        def adopt(outcome)
          %i[description full_description extra_failure_lines].each { |key| metadata[key] = outcome[key] }
          @exception = outcome.exception&.revive
          execution_result.started_at = clock.now - outcome.run_time
          execution_result.pending_message = outcome.pending_message
          execution_result.pending_fixed = outcome.pending_fixed
          execution_result.pending_exception = outcome.pending_exception&.revive
        end
      end

      class << self
        # In a fork, the root of the batch that is running.
        attr_reader :batch, :batches

        def supervising?
          !@forks.nil?
        end

        def supervise
          @batches = Batches.new(RSpec.world.ordered_example_groups)
          count = [Engine.config['jobs'], @batches.roots.size].min
          return yield if count < 2

          @outcomes = {}
          @forks = (1..count).to_h { |number| start(number) }
          yield.tap { receive until @forks.empty? || RSpec.world.wants_to_quit }
        ensure
          stop
        end

        # Returns nil if no fork is left to report it.
        def outcome(example)
          receive until @outcomes.key?(example.id) || @forks.empty? || RSpec.world.wants_to_quit
          @outcomes.delete(example.id)
        end

        private

        def start(number)
          Spec.ask('fork', number)
          reader, writer = IO.pipe.each(&:binmode)
          [$stdout, $stderr].each(&:flush)
          pid = fork { work(number, writer) }
          writer.close
          [reader, pid]
        end

        # It ends without exit handlers, which are the first process's to run.
        def work(number, pipe)
          Engine.connect(IO.new(3 + (2 * number), 'rb'), IO.new(4 + (2 * number), 'wb'))
          relay = Relay.new(pipe)
          RSpec.configuration.meta_def(:reporter) { relay }
          @batch.parent_groups.last.run(relay) while (@batch = @batches.roots[Spec.ask('claim')])
        rescue Exception => e # rubocop:disable Lint/RescueException
          unless e.is_a?(SignalException)
            relay.notify_non_example_exception(e,
                                               'An error ended a process that was running examples.')
          end
        ensure
          [$stdout, $stderr, pipe].each(&:flush)
          exit!(0)
        end

        # The wait is short so that an interrupt is noticed.
        def receive
          ready, = IO.select(@forks.keys, nil, nil, 0.2)
          ready&.each do |pipe|
            size = pipe.read(4)&.unpack1('N')
            bytes = size && pipe.read(size)
            next Process.wait(@forks.delete(pipe)) unless bytes && bytes.bytesize == size

            hear(*Marshal.load(bytes)) # rubocop:disable Security/MarshalLoad
          end
        end

        def hear(kind, *details)
          reporter = RSpec.configuration.reporter
          case kind
          when :outcome then @outcomes.store(*details)
          when :error then reporter.notify_non_example_exception(details.first.revive, details.last)
          else reporter.public_send(kind, *details)
          end
        end

        def stop
          @forks&.each_value do |pid|
            Process.kill('TERM', pid)
            Process.detach(pid)
          end
          @forks = nil
        end
      end
    end
  end
end

RSpec::Core::Configuration.prepend(Bunraku::Spec::Workers::Suite)
RSpec::Core::ExampleGroup.singleton_class.prepend(Bunraku::Spec::Workers::Group)
RSpec::Core::Example.prepend(Bunraku::Spec::Workers::Example)
