# frozen_string_literal: true

# The helpers of puppetlabs_spec_helper that need no Puppet.
module PuppetlabsSpec
  FIXTURE_DIR = File.join('spec', 'fixtures') unless defined?(FIXTURE_DIR)

  # Temporary files, which go when the example ends.
  module Files
    class << self
      def made
        @made ||= []
      end

      def cleanup
        FileUtils.rm_rf(made.pop) until made.empty?
      end
    end

    def tmpdir(name)
      Dir.mktmpdir(name).tap { |path| Files.made << path }
    end

    def tmpfilename(name)
      File.join(tmpdir('spec'), name)
    end

    def make_absolute(path)
      File.expand_path(path)
    end
  end

  # Finds files under spec/fixtures. The methods with "my" look in the folder that is named after the spec's file.
  module Fixtures
    def fixtures(*parts)
      File.join(FIXTURE_DIR, *parts)
    end

    def my_fixture_dir
      fixtures(caller_locations.map(&:path).find { |path| path.end_with?('_spec.rb') }[%r{.*/spec/(.*)_spec\.rb\z}, 1])
    end

    def my_fixture(name)
      File.join(my_fixture_dir, name).tap { |path| raise "There is no fixture #{path}" unless File.readable?(path) }
    end

    def my_fixture_read(name)
      File.read(my_fixture(name))
    end

    def my_fixtures(glob = '*', flags = 0, &block)
      paths = Dir.glob(File.join(my_fixture_dir, glob), flags)
      raise "No fixture matches #{glob} in #{my_fixture_dir}" if paths.empty?

      block ? paths.each(&block) : paths
    end
  end

  # Stands for @logs, which would be Puppet's log.
  class Logs < BasicObject
    def method_missing(*)
      ::Bunraku::Spec::NotRun.stop("it reads Puppet's log")
    end

    def respond_to_missing?(*)
      true
    end
  end
end

RSpec.configure do |config|
  config.extend PuppetlabsSpec::Files
  config.extend PuppetlabsSpec::Fixtures
  config.include PuppetlabsSpec::Fixtures
  config.before { @logs = PuppetlabsSpec::Logs.new }
  config.after { PuppetlabsSpec::Files.cleanup }
end
