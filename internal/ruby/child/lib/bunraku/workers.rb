# frozen_string_literal: true

module Bunraku
  # Gives each compile of a pool a process of its own. The process that the
  # engine started runs no plugin: it forks one worker after another, and
  # between them loads the libraries that the last one needed.
  module Workers
    # What may be loaded for all workers: none of it is a module's, or asks the engine anything.
    OWN_FILES = %w[bunraku/serve/functions facter puppet/parser/templatewrapper].freeze
    LIBRARIES = [*Standard::AUTOLOADED.values, 'rubygems', 'time'].uniq.freeze

    class << self
      # Returns only in a worker.
      def fork_each
        OWN_FILES.each { |name| require name }
        while (libraries = supervise)
          libraries.each { |name| require name }
        end
      end

      # Ends a worker whose compile is over, and asks for the next.
      def retire
        loaded = $LOADED_FEATURES.reject { |path| Plugins.own?(path) }
        used = LIBRARIES.select { |name| loaded.any? { |path| path.end_with?("/#{name}.rb", "/#{name}.so") } }
        @report.puts(used.join(' '))
        exit
      end

      private

      # Returns nil in the worker, and here the libraries that it loaded.
      def supervise
        reader, @report = IO.pipe
        worker = fork
        (worker ? @report : reader).close
        return unless worker

        status = Process.wait2(worker).last
        report = reader.read_nonblock(4096, exception: false)
        reader.close
        report.is_a?(String) ? report.split : end_like(status)
      end

      # The engine learns how a worker ended from how this process does.
      def end_like(status)
        Process.kill('KILL', Process.pid) if status.termsig == Signal.list['KILL']
        exit!(status.exitstatus || (128 + status.termsig))
      end
    end
  end
end
