# frozen_string_literal: true

module Bunraku
  # Starts a program through the C library's posix_spawn. As root, Ruby's own spawn
  # copies the whole process first, which costs more than most commands do.
  #
  # It declines, by giving nil, whatever it could not do exactly as fork and exec would.
  module Spawn
    # Linux's values of POSIX_SPAWN_SETSID and F_SETFL.
    NEW_SESSION = 0x80
    SET_FILE_FLAGS = 4
    # More than any C library needs for its attributes or its actions.
    STRUCT_BYTES = 1024
    # Ruby gives a line with any of these to the shell.
    SHELL_MARKS = /[*?{}\[\]<>()~&|\\$;'`"\n#]/.freeze
    # These are builtins of the shell, and may be programs too.
    SHELL_WORDS = %w[alias bg cd command fc fg getopts hash jobs read times type ulimit umask unalias wait].freeze

    # Each function's arguments: p is a pointer, and i a number.
    SIGNATURES = {
      posix_spawn: 'pppppp', posix_spawnattr_init: 'p', posix_spawnattr_setflags: 'pi',
      posix_spawn_file_actions_init: 'p', posix_spawn_file_actions_destroy: 'p',
      posix_spawn_file_actions_adddup2: 'pii', posix_spawn_file_actions_addchdir_np: 'pp'
    }.freeze

    class << self
      # Gives the id of a child that has a session of its own. Streams are its input, output and errors.
      def start(command, changes, streams, folder)
        return unless functions && streams.all? { |stream| stream.fileno > 2 }

        environment = ENV.to_hash.merge(changes).compact
        path, *words = program_and_words(Array(command), environment['PATH'])
        settings = environment.map { |name, value| "#{name.b}=#{value.b}" }
        return if path.nil? || [*words, *settings].any? { |text| text.b.include?("\0") }

        with_actions(streams, folder) { |actions| launch(path, words, settings, actions) }
      end

      private

      def functions
        return @functions if defined?(@functions)

        @functions = (bind if RUBY_PLATFORM.include?('linux'))
      end

      # Ruby may lack Fiddle, and an old C library one of the functions.
      def bind
        require 'fiddle'
        SIGNATURES.to_h do |name, signature|
          types = signature.chars.map { |letter| letter == 'p' ? Fiddle::TYPE_VOIDP : Fiddle::TYPE_INT }
          [name, Fiddle::Function.new(Fiddle::Handle::DEFAULT[name.to_s], types, Fiddle::TYPE_INT)]
        end
      rescue LoadError, StandardError
        nil
      end

      def succeeds?(name, *args)
        functions[name].call(*args).zero?
      end

      def program_and_words(command, search)
        return unless command.all?(String) && command.all?(&:valid_encoding?)
        return ['/bin/sh', 'sh', '-c', *command] if command.size == 1 && SHELL_MARKS.match?(command.first)

        words = command.size == 1 ? command.first.scan(/[^ \t]+/) : command
        [locate(words.first, search), *words] unless words.empty? || SHELL_WORDS.include?(words.first)
      end

      def locate(program, search)
        return program if program.start_with?('/')

        folders = search.to_s.split(':', -1)
        return if program.include?('/') || !folders.all? { |folder| folder.start_with?('/') }

        folders.map { |folder| File.join(folder, program) }.find { |path| File.file?(path) && File.executable?(path) }
      end

      def with_actions(streams, folder)
        actions = Fiddle::Pointer.malloc(STRUCT_BYTES, Fiddle::RUBY_FREE)
        return unless succeeds?(:posix_spawn_file_actions_init, actions)

        begin
          yield actions if add_actions(actions, streams, folder)
        ensure
          succeeds?(:posix_spawn_file_actions_destroy, actions)
        end
      end

      def add_actions(actions, streams, folder)
        return false if folder && !succeeds?(:posix_spawn_file_actions_addchdir_np, actions, "#{folder}\0")

        streams.each_with_index.all? do |stream, number|
          stream.fcntl(SET_FILE_FLAGS, 0) # Ruby's pipes do not block, which programs do not expect.
          succeeds?(:posix_spawn_file_actions_adddup2, actions, stream.fileno, number)
        end
      end

      def launch(path, words, settings, actions)
        attributes = Fiddle::Pointer.malloc(STRUCT_BYTES, Fiddle::RUBY_FREE)
        return unless succeeds?(:posix_spawnattr_init, attributes)
        return unless succeeds?(:posix_spawnattr_setflags, attributes, NEW_SESSION)

        pid = [0].pack('i')
        pid.unpack1('i') if succeeds?(:posix_spawn, pid, "#{path}\0", actions, attributes, list(words), list(settings))
      end

      # One block of memory with a pointer to each text, a null pointer, and then the texts.
      def list(texts)
        ended = texts.map { |text| "#{text.b}\0" }
        offsets = [(texts.size + 1) * Fiddle::SIZEOF_VOIDP]
        ended.each { |text| offsets << (offsets.last + text.bytesize) }
        size = offsets.pop
        memory = Fiddle::Pointer.malloc(size, Fiddle::RUBY_FREE)
        memory[0, size] = [*offsets.map { |offset| memory.to_i + offset }, 0].pack('J*') + ended.join.b
        memory
      end
    end
  end
end
