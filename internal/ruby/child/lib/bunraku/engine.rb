# frozen_string_literal: true

module Bunraku
  # The channel to the engine. Either side may make a call while it answers
  # one, so calls nest, and only one side runs at a time.
  #
  # A plugin's threads take turns. A thread holds the channel from its question
  # to the answer, except while it runs a plugin for a call that nests in it.
  module Engine
    FUNCTION_CALLS = %w[functions.modern functions.legacy].freeze
    # The questions in which a symbol stays one; see Wire::Output.
    LENDING = { 'scope.call' => :arguments, 'scope.set' => :result, 'scope.mutate' => :result,
                'scope.mutate_argument' => :result }.freeze

    @handlers = {}
    @channel = Mutex.new
    @calls_begun = 0
    # How many of the engine's calls are in progress, and the signal that one has ended.
    @calls = 0
    @answered = ConditionVariable.new

    class << self
      # What the engine said of itself when it started this process.
      attr_reader :config
      # How many calls the engine has made.
      attr_reader :calls_begun

      def serve(input, output)
        connect(input, output)
        @config = Wire.read(input)
        @config['tuning']&.each { |setting| ENV.delete(setting[/[^=]*/]) }
        Plugins.start(@config)
        require 'puppet'
        return require(@config['program']) if @config['program']

        $stdout.sync = true
        become_worker if @config['forks']
        guard
        @channel.synchronize { await }
      end

      # A program's fork calls this with a channel of its own; see program.go.
      def connect(input, output)
        @input = input
        @output = output
        @pid = Process.pid
        [input, output].each { |io| io.close_on_exec = true }
        output.sync = true
      end

      # A plugin's own fork has no channel.
      def reachable?
        Process.pid == @pid
      end

      # The number of the engine's call that this thread answers, counted from the outermost.
      def depth
        Thread.current.thread_variable_get(:bunraku_depth) || @calls
      end

      def call(operation, *args)
        request = Wire.dump(['call', operation, *args], lend: LENDING[operation], kept: true)
        talking do
          @output.write(request)
          await
        end
      end

      def tell(*message)
        text = Wire.dump(message)
        talking { @output.write(text) }
      end

      # Runs a block that waits for a command, whose time is not the plugin's.
      def waiting
        (@waiting ||= []) << Thread.current
        yield
      ensure
        @waiting.delete_at(@waiting.index(Thread.current))
      end

      private

      def become_worker
        require 'bunraku/workers'
        Workers.fork_each
        tell('ready', Process.pid)
      end

      # The engine sends USR2 to a call that is overdue. A signal's handler cannot take a lock.
      def guard
        Signal.trap('USR2') do
          next unless @running
          next @output.write(Wire.dump(['alive'])) if @waiting&.any?

          raise Hung, "the plugin did not finish in #{@config['timeout']} (the setting ruby_timeout)"
        end
        @pid = Process.pid
        [Kernel, Kernel.singleton_class, Process.singleton_class].each { |owner| soften_exit(owner, @pid) }
      end

      def soften_exit(owner, child)
        hard_exit = @hard_exit ||= Process.method(:exit!)
        owner.define_method(:exit!) { |status = false| Process.pid == child ? exit(status) : hard_exit.call(status) }
      end

      # A plugin's Timeout waits for the answer, which would otherwise be read as that of the next question.
      def talking(&block)
        Thread.handle_interrupt(Object => :never) { running(false) { @channel.synchronize(&block) } }
      end

      # Notes whether the main thread, which gets the signals, is in a plugin's code.
      def running(state)
        return yield unless Thread.current == Thread.main

        begin
          before = @running
          @running = state
          yield
        ensure
          @running = before
        end
      end

      # Kernel#loop would swallow a Break, which is a StopIteration.
      def await
        while (message = next_message)
          kind, *body = message
          case kind
          when 'ok' then return body.first
          when 'error' then return raise_error(*body)
          when 'retire' then Workers.retire
          else @output.write(nested { answer(*body) })
          end
        end
      end

      def next_message
        Wire.read(@input)
      rescue EOFError
        @calls.zero? ? exit : @hard_exit.call(1)
      end

      # Frees the channel for a plugin. The engine takes answers only for its innermost call.
      def nested(&block)
        outer = Thread.current.thread_variable_get(:bunraku_depth)
        own = Thread.current.thread_variable_set(:bunraku_depth, @calls += 1)
        @calls_begun += 1
        @channel.unlock
        Thread.handle_interrupt(Object => :immediate, &block)
      ensure
        @channel.lock
        @answered.wait(@channel) until @calls == own || Process.pid != @pid
        @calls -= 1
        @answered.broadcast
        Thread.current.thread_variable_set(:bunraku_depth, outer)
      end

      def answer(operation, *args)
        area, name = operation.split('.')
        result = running(true) { handler(area).public_send(name, *args) }
        Wire.dump(['ok', result], lend: (:result if FUNCTION_CALLS.include?(operation)), kept: true)
      rescue Exception => e # rubocop:disable Lint/RescueException
        raise if Process.pid != @pid || e.is_a?(SignalException)

        Wire.dump(['error', Failure.describe(e)])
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
