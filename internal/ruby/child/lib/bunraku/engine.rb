# frozen_string_literal: true

module Bunraku
  # The channel to the engine. Either side may make a call while it answers
  # one, so calls nest, and only one side runs at a time.
  module Engine
    @handlers = {}
    @depth = 0

    class << self
      # What the engine said of itself when it started this process.
      attr_reader :config
      # How many of the engine's calls are in progress.
      attr_reader :depth

      def serve(input, output)
        @input = input
        @output = output
        [input, output].each { |io| io.close_on_exec = true }
        output.sync = $stdout.sync = true
        @config = Wire.read(input)
        guard
        Plugins.start(@config)
        require 'puppet'
        await
      end

      def call(operation, *args)
        talking do
          @output.write(Wire.dump(['call', operation, *args], lend: operation == 'scope.call'))
          await
        end
      end

      def tell(*message)
        talking { @output.write(Wire.dump(message)) }
      end

      # Runs a block that waits for a command, whose time is not the plugin's.
      def waiting
        before = @waiting
        @waiting = true
        yield
      ensure
        @waiting = before
      end

      private

      # The engine sends USR2 to a call that is overdue.
      def guard
        Signal.trap('USR2') do
          next unless @running
          next tell('alive') if @waiting

          raise Hung, "the plugin did not finish in #{@config['timeout']} (the setting ruby_timeout)"
        end
        child = Process.pid
        [Kernel, Kernel.singleton_class, Process.singleton_class].each { |owner| soften_exit(owner, child) }
      end

      def soften_exit(owner, child)
        hard_exit = @hard_exit ||= Process.method(:exit!)
        owner.define_method(:exit!) { |status = false| Process.pid == child ? exit(status) : hard_exit.call(status) }
      end

      def talking(running: false)
        before = @running
        @running = running
        yield
      ensure
        @running = before
      end

      # Kernel#loop would swallow a Break, which is a StopIteration.
      def await
        while (message = next_message)
          kind, *body = message
          return body.first if kind == 'ok'
          return raise_error(*body) if kind == 'error'

          @output.write(answer(*body))
        end
      end

      def next_message
        Wire.read(@input)
      rescue EOFError
        @depth.zero? ? exit : @hard_exit.call(1)
      end

      def answer(operation, *args)
        @depth += 1
        area, name = operation.split('.')
        Wire.dump(['ok', talking(running: true) { handler(area).public_send(name, *args) }])
      rescue Exception => e # rubocop:disable Lint/RescueException
        raise if Process.pid != Plugins.pid || e.is_a?(SignalException)

        Wire.dump(['error', Failure.describe(e)])
      ensure
        @depth -= 1
      end

      def handler(area)
        @handlers[area] ||= begin
          require "bunraku/serve/#{area}"
          Serve.const_get(area.capitalize)
        end
      end

      def raise_error(message, token, kind)
        error = { 'break' => Break, 'jump' => Jump }.fetch(kind, Puppet::PreformattedError).new(message)
        error.token = token
        raise error
      end
    end
  end
end
