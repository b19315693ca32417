# frozen_string_literal: true

module Puppet
  module Util
    # Runs programs for providers. It is done here and not by the engine,
    # because a plugin's environment, folder and user are this process's.
    module Execution
      # A program's output, which remembers how the program ended.
      class ProcessOutput < String
        attr_reader :exitstatus

        def initialize(text, exitstatus)
          super(text)
          @exitstatus = exitstatus
        end
      end

      POLL_SECONDS = 0.1

      class << self
        # Failure and combined output are on only if no options are given.
        def execute(command, options = { failonfail: true, combine: true })
          command = command.flatten.map(&:to_s) if command.is_a?(Array)
          shown = options[:sensitive] ? '[redacted]' : Array(command).join(' ')
          Puppet.debug { "Executing: '#{shown}'" }
          output = capture(command, options)
          status = $CHILD_STATUS.exitstatus
          if options[:failonfail] && status != 0
            raise ExecutionFailure, "Execution of '#{shown}' returned #{status}: #{output.scrub.strip}"
          end

          ProcessOutput.new(output, status)
        end

        def execpipe(command, failonfail = true, &block) # rubocop:disable Style/OptionalBooleanParameter
          line = Array(command).join(' ')
          Puppet.debug { "Executing '#{line}'" }
          output = Bunraku::Engine.waiting { IO.popen({ 'LANG' => 'C', 'LC_ALL' => 'C' }, "#{line} 2>&1", &block) }
          raise ExecutionFailure, output.to_s if failonfail && !$CHILD_STATUS.success?

          output
        end

        def ruby_path
          RbConfig.ruby
        end

        # Collects output until the program ends, even if a daemon that it
        # started still holds the pipe. Sets $?.
        def collect(pid, reader)
          output = ''.b
          loop do
            chunk = reader.read_nonblock(65_536, exception: false)
            break Process.wait(pid) if chunk.nil?
            next output << chunk if chunk.is_a?(String)
            break drain(reader, output) if !IO.select([reader], nil, nil, POLL_SECONDS) && ended?(pid) # rubocop:disable Lint/IncompatibleIoSelectWithFiberScheduler
          end
          output.force_encoding(Encoding.default_external)
        end

        private

        def ended?(pid)
          Process.wait(pid, Process::WNOHANG)
        end

        def drain(reader, output)
          while (chunk = reader.read_nonblock(65_536, exception: false)).is_a?(String)
            output << chunk
          end
        end

        def capture(command, options)
          folder = options[:cwd]
          raise ArgumentError, "Working directory #{folder} does not exist!" if folder && !File.directory?(folder)

          IO.pipe do |reader, writer|
            pid = File.open(options[:stdinfile] || File::NULL) { |input| start(command, options, input, writer) }
            writer.close
            finish(pid, reader)
          end
        end

        # A program that cannot be started is left to fork too, which words the failure.
        def start(command, options, input, writer)
          pid = start_directly(command, options, input, writer) unless options[:uid] || options[:gid]
          pid || fork { become(command, options, input, writer) }
        end

        def start_directly(command, options, input, writer)
          require 'bunraku/spawn'
          File.open(File::NULL, 'w') do |null|
            out = options[:squelch] ? null : writer
            Bunraku::Spawn.start(command, environment(options), [input, out, options[:combine] ? out : null], options[:cwd])
          end
        end

        # A plugin's own Timeout ends the program too.
        def finish(pid, reader)
          output = Bunraku::Engine.waiting { collect(pid, reader) }
        ensure
          Process.detach(pid) && Process.kill('TERM', pid) unless output
        end

        def become(command, options, input, writer)
          Process.setsid
          Dir.chdir(options[:cwd]) if options[:cwd]
          SUIDManager.change_privileges(options[:uid], options[:gid], true)
          out = options[:squelch] ? File::NULL : writer
          exec(environment(options), *command, in: input, out: out, err: options[:combine] ? out : File::NULL)
        rescue StandardError => e
          writer.puts("Error: Could not execute posix command: #{e.message}") if options[:combine]
        ensure
          exit!(1)
        end

        def environment(options)
          changes = POSIX::USER_ENV_VARS.to_h { |name| [name, nil] }
          if options.fetch(:override_locale, true)
            POSIX::LOCALE_ENV_VARS.each { |name| changes[name] = ('C' if %w[LANG LC_ALL].include?(name)) }
          end
          changes.merge(options[:custom_environment].to_h { |name, value| [name.to_s, value&.to_s] })
        end
      end
    end
  end
end
