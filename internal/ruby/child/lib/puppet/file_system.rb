# frozen_string_literal: true

module Puppet
  # File operations, most of them File's own.
  module FileSystem
    # A temporary file that is made as Tempfile makes one.
    module Uniquefile
      def self.new(*args)
        Tempfile.new(*args)
      end

      def self.open_tmp(name, &block)
        Tempfile.create(name, &block)
      end
    end

    class << self
      %i[exist? file? directory? symlink? executable? writable? readlink stat lstat size unlink binread
         basename expand_path symlink chmod].each do |name|
        define_method(name) { |*args| File.send(name, *args) }
      end

      def pathname(path)
        Pathname.new(path)
      end

      def path_string(path)
        path.to_s
      end

      def dir(path)
        pathname(path).dirname
      end

      def dir_string(path)
        File.dirname(path)
      end

      def basename_string(path)
        File.basename(path)
      end

      def dir_exist?(path)
        File.directory?(File.dirname(path))
      end

      def children(path)
        pathname(path).children
      end

      def mkpath(path)
        FileUtils.mkdir_p(path)
      end

      def dir_mkpath(path)
        mkpath(File.dirname(path))
      end

      def touch(path, **options)
        FileUtils.touch(path, **options)
      end

      def open(path, permissions, mode, &block)
        File.open(path, mode, permissions, &block)
      end

      def read(path, options = {})
        File.read(path, **options)
      end

      def read_preserve_line_endings(path)
        File.read(path, encoding: 'bom|utf-8')
      end

      def each_line(path, &block)
        File.foreach(path, &block)
      end

      def replace_file(path, default_mode = nil)
        Tempfile.create('bunraku') do |staged|
          yield staged
          staged.close
          write(path, File.binread(staged.path), default_mode || 0o640)
        end
      end

      # The engine writes atomically, but as its own user. A plugin that has
      # changed user to be safe in that user's folder writes in place.
      def write(path, text, new_mode, in_place: false)
        return overwrite(path, text, new_mode) if Process.euid != Process.uid

        Bunraku::Engine.call('write', File.absolute_path(path), text, new_mode, in_place)
      end

      # Truncates last, so that the old content's blocks are still there to go back to when the disk is full.
      def overwrite(path, text, new_mode)
        File.open(path, File::RDWR | File::CREAT, new_mode, binmode: true) do |file|
          old = file.read
          begin
            fill(file, text)
          rescue SystemCallError
            fill(file, old)
            raise
          end
        end
      end

      def fill(file, text)
        written = 0
        written += file.pwrite(text.byteslice(written..), written) while written < text.bytesize
        file.truncate(written)
        file.fsync
      end
    end
  end
end
