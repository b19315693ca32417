# frozen_string_literal: true

# The first code that the child runs. The rest of this folder follows it on
# descriptor 3, so nothing is written to disk.
#
#   bunraku/         the channel to the engine, and finding plugins
#   bunraku/native/  the engine's own types and providers, as plugins see them
#   bunraku/serve/   the requests that the engine makes
#   puppet/, facter  the API that plugins are written against
module Bunraku
  # The embedded Ruby files, by the name that `require` knows them by.
  module Library
    # Starts the file name of every backtrace line that is ours.
    PREFIX = '<bunraku>/'

    @sources = {}
    @loaded = {}
    @deferred = {}
    @loading = Mutex.new

    class << self
      def receive(input)
        while (name = input.gets("\0").chop) != ''
          @sources[name] = input.gets("\0").chop.force_encoding(Encoding::UTF_8)
        end
      end

      def include?(name)
        @sources.key?(name)
      end

      # Loads a file when its constant is first used.
      def defer(owner, constant, name)
        owner.autoload(constant, name)
        @deferred[name] = true
      end

      # Another thread waits until the file is whole.
      def load(name)
        return @loading.synchronize { load(name) } unless @loading.owned?
        return false if @loaded[name]

        # Otherwise Ruby would autoload the constant as the file defines it.
        $LOADED_FEATURES << "#{name}.rb" if @deferred[name]
        @loaded[name] = true
        RubyVM::InstructionSequence.compile(@sources.fetch(name), "#{PREFIX}#{name}.rb").eval
        true
      end
    end
  end

  # A list of the present thread's own, which its fibers share.
  def self.thread_list(name)
    Thread.current.thread_variable_get(name) || Thread.current.thread_variable_set(name, [])
  end

  def self.main(input)
    Library.receive(input)
    %w[restored patterns standard require kept wire failure engine plugins].each { |name| Library.load("bunraku/#{name}") }
    Engine.serve(input, IO.new(4, 'wb'))
  end
end
