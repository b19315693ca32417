# frozen_string_literal: true

require 'bunraku/subclass'

module Puppet
  module Util
    # Somewhere that a text is kept, such as a file or a user's crontab.
    class FileType
      class FileReadError < Puppet::Error; end

      # Goes in front of each kind's own read and write.
      module Guard
        def read
          guarded('read') { super.to_s.gsub(/# HEADER.*\n/, '').tap { @loaded = Time.now } }
        end

        def write(text)
          guarded('write') { super.tap { @synced = Time.now } }
        end

        private

        def guarded(action)
          yield
        rescue Puppet::Error
          raise
        rescue StandardError => e
          raise Puppet::Error, "#{self.class} could not #{action} #{@path}: #{e.message}", e.backtrace
        end
      end

      class << self
        attr_accessor :name

        def newfiletype(name, &definition)
          made = Bunraku::Subclass.make(name, parent: self, under: self, prefix: 'FileType')
          made.class_eval(&definition)
          (@filetypes ||= {})[name] = made.prepend(Guard)
        end

        def filetype(name)
          @filetypes[name]
        end
      end

      attr_accessor :path, :loaded, :synced

      def initialize(path, default_mode = nil)
        @path = path or raise ArgumentError, 'Path is nil'
        @default_mode = default_mode
      end

      def cronargs
        { failonfail: true, combine: true, uid: (@path unless Util.uid(@path) == Process.uid) }
      end

      newfiletype(:flat) do
        def read
          Bunraku::Engine.call('restore', File.absolute_path(@path)) unless Puppet[:noop]
          File.read(@path) if File.exist?(@path)
        end

        def write(text)
          FileSystem.write(@path, text, @default_mode || 0o600, in_place: true)
        end

        def remove
          FileUtils.rm_f(@path)
        end

        def backup
          Bunraku::Engine.call('backup', @path) if File.exist?(@path)
        end
      end
    end
  end
end
