# frozen_string_literal: true

# The program that `bunraku test` runs: RSpec, with our own files in place of Puppet's testing gems.
#
#   bunraku/spec/puppet.rb     what specs use of Puppet beyond the plugin API
#   bunraku/spec/not_run.rb    examples that cannot be judged without Puppet
#   bunraku/spec/workers.rb    running examples in forks; batches.rb divides them, and relay.rb brings back results
#   bunraku/spec/groups.rb     what the examples of each kind can call
#   bunraku/spec/inputs.rb     from an example's `let`s to a compile; source.rb writes values as code
#   bunraku/spec/catalog.rb    a catalog, which stays in the engine
#   bunraku/spec/functions.rb  calling a function
#   bunraku/spec/matchers/     the matchers
#   bunraku/spec/coverage.rb   the report of resources that no matcher touched
#   bunraku/spec/recorded.rb   FacterDB's files
#   bunraku/spec/layout.rb     where a module has its fixtures
#
# Each other file has the name that a spec_helper.rb requires.
module Bunraku
  # Runs specs that are written for rspec-puppet.
  module Spec
    # Answers for the other files of the gems that we replace, so that an installed copy is never mixed in.
    module Require
      PROVIDED = {
        %r{\Arspec-puppet/(?!spec_helper\z)} => 'rspec-puppet',
        %r{\Apuppetlabs_spec_helper/(?!module_spec_helper\z)} => 'puppetlabs_spec_helper/puppet_spec_helper',
        %r{\Arspec-puppet/spec_helper\z} => 'bunraku/spec/layout'
      }.freeze

      private

      def require(feature)
        name = feature.to_s.delete_suffix('.rb')
        provided = name.start_with?('rspec-puppet/', 'puppetlabs_spec_helper/') && PROVIDED.find do |pattern, _|
          pattern.match?(name)
        end
        super(provided ? provided.last : feature)
      end
    end

    # Keeps our lines out of backtraces, even after a helper has replaced RSpec's patterns.
    module Backtraces
      def exclude?(line)
        super || (!full_backtrace? && line.start_with?(Library::PREFIX, '-e:'))
      end
    end

    class << self
      def ask(question, *args)
        Engine.call("program.#{question}", *args)
      end

      # Asks a question whose answer may be an error in the code under test, or that there is no telling.
      def judge(question, *args)
        verdict, result, hint = ask(question, *args)
        NotRun.stop(result) if verdict == 'unjudged'
        raise compile_error(result, hint) if verdict == 'error'

        result
      end

      def main
        load_rspec
        %w[puppet not_run workers].each { |name| require "bunraku/spec/#{name}" }
        RSpec::Core::BacktraceFormatter.prepend(Backtraces)
        RSpec::Core::Runner.disable_autorun!
        exit NotRun.conclude(RSpec::Core::Runner.run(Engine.config['arguments'], $stderr, $stdout).to_i)
      end

      private

      def load_rspec
        require 'rspec/core'
      rescue LoadError
        abort 'Error: this command needs RSpec 3. Install the package ruby-rspec, or run: gem install rspec'
      end

      # A spec may compare the whole message, so the engine's hint travels beside it.
      def compile_error(message, hint)
        kind = message.start_with?('Evaluation Error') ? ::Puppet::PreformattedError : ::Puppet::ParseErrorWithIssue
        kind.new(message).tap { |error| error.meta_def(:hint) { hint } }
      end
    end
  end
end

Object.prepend(Bunraku::Spec::Require)
Bunraku::Spec.main
