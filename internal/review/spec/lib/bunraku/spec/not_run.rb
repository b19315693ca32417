# frozen_string_literal: true

module Bunraku
  module Spec
    # An example that cannot be judged ends as pending, with the reason, whatever it had come to.
    module NotRun
      PREFIX = 'Not run: '
      KIND_FOLDER = %r{spec/(classes|defines|functions|hosts|type_aliases)}.freeze
      KIND_METADATA = /\btype\b['"]?\s*(?::|=>)\s*[:'"](?:class|define|puppet_function|host|type_alias)\b/.freeze

      # Ends an example early. A plain `rescue` lets it pass.
      class Stopped < Exception; end # rubocop:disable Lint/InheritException

      # Gives an example its fresh start, and its verdict.
      module Example
        # A doubt becomes the reason only if the example fails.
        attr_accessor :not_run_reason, :doubt

        def run(*)
          lasting = ::Puppet::Parser::Functions.stand_ins
          ::Puppet.settings.assigned.clear
          super
        ensure
          ::Puppet::Parser::Functions.forget_stand_ins(lasting)
        end

        # This is also how a failure of before(:context) reaches each example.
        def fail_with_exception(reporter, exception)
          self.not_run_reason = NotRun.reason_for(exception)
          super
        end

        private

        def finish(reporter)
          self.not_run_reason ||= doubt if @exception
          if not_run_reason
            @exception = execution_result.pending_exception = nil
            execution_result.pending_fixed = false
            execution_result.pending_message = PREFIX + not_run_reason
          end
          super
        end
      end

      # Puts one example that is not run in the place of a file that needs Puppet.
      module Loading
        def load(path)
          if foreign?(path)
            return NotRun.describe_file(path,
                                        'it is not the spec of a class, define, host, function or type alias')
          end

          groups = RSpec.world.example_groups.size
          super
        rescue StandardError, ScriptError, Stopped => e
          reason = NotRun.reason_for(e) or raise
          RSpec.world.example_groups.slice!(groups..)
          NotRun.describe_file(path, reason)
        end

        private

        def foreign?(path)
          !KIND_FOLDER.match?(path) && File.file?(path) && !KIND_METADATA.match?(File.binread(path))
        end
      end

      class << self
        def stop(reason)
          note(reason)
          raise Stopped, reason
        end

        def note(reason)
          RSpec.current_example&.not_run_reason ||= reason
        end

        def doubt(reason)
          RSpec.current_example&.doubt ||= reason
        end

        # Returns nil for an error that a spec could meet with Puppet too.
        def reason_for(error)
          return error.message if error.is_a?(Stopped)
          return "it needs Puppet's own #{error.message[/-- (\S+):/, 1]}.rb" if error.is_a?(MissingFile)

          missing = Failure.missing_api(error)
          "it needs Puppet's own #{missing}" if missing
        end

        def describe_file(path, reason)
          place = { caller: ["#{path}:1"] }
          RSpec.describe(RSpec::Core::Metadata.relative_path(path), place.dup) do
            it('(the whole file)', place.dup) { NotRun.stop(reason) }
          end
        end

        # The names of the real objects that have stubs now, which no other process would see.
        def stubbed
          return mocha_stubs if RSpec.configuration.mock_framework.framework_name == :mocha
          return [] unless RSpec.configuration.mock_framework.framework_name == :rspec

          space = RSpec::Mocks.space
          return [] unless space.respond_to?(:proxies) # before(:context) can have no stubs

          real = space.proxies.values.grep(RSpec::Mocks::PartialDoubleProxy).map(&:object)
          names_of(real + space.any_instance_recorders.values.map(&:klass))
        end

        # Returns the exit status. Nothing has passed if nothing could be run.
        def conclude(status)
          examples = RSpec.configuration.reporter.examples
          count = examples.count { |example| example.execution_result.pending_message&.start_with?(PREFIX) }
          return status if count.zero?

          warn "#{count} of #{examples.size} examples could not be run without Puppet. They are pending, as \"#{PREFIX}...\"."
          fails = Engine.config['fail_on_not_run'] || count == examples.size
          status.zero? && fails ? 1 : status
        end

        private

        def mocha_stubs
          names_of(Mocha::Mockery.instance.stubba.stubba_methods.map(&:stubbee))
        end

        # Helpers stub features.root? for every example, and nothing here asks it.
        def names_of(objects)
          objects.grep_v(::Puppet::Util::Feature).map { |object| object.is_a?(Module) ? object.to_s : "a #{object.class}" }.uniq
        end
      end
    end
  end
end

# Puppet draws random numbers of its own between a spec's seed and its function.
RSpec::Core::ExampleGroup.define_method(:srand) do |*seed|
  Bunraku::Spec::NotRun.doubt('it seeds the random numbers, which Puppet also draws on')
  Kernel.srand(*seed)
end
RSpec::Core::Example.prepend(Bunraku::Spec::NotRun::Example)
RSpec::Core::Configuration.prepend(Bunraku::Spec::NotRun::Loading)

# An example that expects some error would otherwise pass on the lack of a part of Puppet.
TracePoint.new(:raise) do |point|
  error = point.raised_exception
  reason = RSpec.current_example && Bunraku::Spec::NotRun.reason_for(error)
  Bunraku::Spec::NotRun.note(reason) if reason
end.enable
