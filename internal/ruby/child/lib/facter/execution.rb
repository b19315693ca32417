# frozen_string_literal: true

module Facter
  module Core
    # Runs commands for facts, through the shell and in the C locale.
    module Execution
      class ExecutionFailure < StandardError; end

      class << self
        def which(program)
          Puppet::Util.which(program)
        end

        def search_paths
          ENV.fetch('PATH', '').split(File::PATH_SEPARATOR) | %w[/sbin /usr/sbin]
        end

        def absolute_path?(*args)
          Puppet::Util.absolute_path?(*args)
        end

        def with_env(settings, &block)
          Puppet::Util.withenv(settings, &block)
        end

        # The command with its program's full path, or nil if there is no such program.
        def expand_command(command)
          _, quoted, bare, rest = /\A\s*(?:(["'])(.+?)\1|(\S+))(.*)/m.match(command)&.captures
          path = which(quoted || bare) if rest
          path && ((path.include?(' ') ? "'#{path}'" : path) + rest)
        end

        def exec(command)
          execute(command, on_fail: nil)
        end

        # An exit status other than 0 is no failure; a missing program or a timeout is.
        def execute(command, options = {})
          line = options[:expand] == false ? command : expand_command(command)
          raise ExecutionFailure, "Could not execute '#{command}': command not found" unless line

          run(line, options[:timeout] || options[:time_limit] || options[:limit]).strip
        rescue ExecutionFailure
          options.fetch(:on_fail, :raise) == :raise ? raise : options[:on_fail]
        end

        # Gives the output and the errors apart.
        def execute_command(command, _on_fail = nil, _logger = nil, limit = nil)
          Tempfile.create('bunraku') { |errors| [run(command, limit, errors).strip, File.read(errors.path)] }
        end

        private

        def run(line, limit, errors = File::NULL)
          IO.pipe do |reader, writer|
            pid = spawn({ 'LC_ALL' => 'C', 'LANG' => 'C' }, line, out: writer, err: errors, in: File::NULL, pgroup: true)
            writer.close
            collect(pid, reader, limit, line)
          end
        end

        def collect(pid, reader, limit, line)
          gather = proc { Puppet::Util::Execution.collect(pid, reader) }
          output = if limit
                     Timeout.timeout(limit, ExecutionFailure, "Timeout encountered after #{limit}s: #{line}",
                                     &gather)
                   else
                     gather.call
                   end
        ensure
          Process.detach(pid) && Process.kill('KILL', -pid) unless output
        end
      end
    end
  end
end
