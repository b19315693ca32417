# frozen_string_literal: true

require 'puppet/util/filetype'

module Puppet
  module Util
    # INI files, read and written with their comments in place.
    module IniConfig
      # A line that is not INI.
      class IniParseError < Puppet::Error
        include ExternalFileError
      end

      # Its entries are [key, value] pairs and, as strings, comment lines.
      class Section
        attr_reader :name, :file, :entries
        attr_writer :destroy

        def initialize(name, file)
          @name = name
          @file = file
          @entries = []
        end

        def [](key)
          pair(key)&.last
        end

        def []=(key, value)
          mark_dirty
          (pair(key) || entries.push([key]).last)[1] = value
        end

        def add_line(line)
          entries << line
        end

        def destroy?
          @destroy ? true : false
        end

        def dirty?
          @dirty || destroy?
        end

        def mark_dirty
          @dirty = true
        end

        def mark_clean
          @dirty = false
        end

        def format
          return '' if destroy?

          lines = entries.map { |entry| entry.is_a?(Array) ? ("#{entry.join('=')}\n" unless entry.last.nil?) : entry }
          "[#{name}]\n#{lines.join}"
        end

        private

        def pair(key)
          entries.grep(Array).assoc(key)
        end
      end

      # One file. Subclasses use @file, its path, and override #section_exists?.
      class PhysicalFile
        attr_reader :filetype, :contents
        attr_accessor :destroy_empty, :file_collection

        def initialize(path, options = {})
          @file = path
          @filetype = FileType.filetype(:flat).new(path)
          @contents = []
          @destroy_empty = options[:destroy_empty]
        end

        def read
          parse(filetype.read)
        end

        def parse(text)
          @section = @key = nil
          text.each_line.with_index(1) { |line, number| take(line) or refuse("Can't parse line '#{line.chomp}'", number) }
          sections.each(&:mark_clean)
        end

        def sections
          contents.grep(Section)
        end

        def get_section(name)
          sections.find { |section| section.name == name }
        end

        def add_section(name)
          refuse("Section #{name.inspect} is already defined, cannot redefine") if section_exists?(name)
          contents.push(Section.new(name, @file)).last
        end

        def format
          contents.map { |part| part.is_a?(Section) ? part.format : part }.join
        end

        def store
          if destroy_empty && sections.all?(&:destroy?) then ::File.unlink(@file)
          elsif sections.any?(&:dirty?) then filetype.write(format)
          end
          sections.each(&:mark_clean)
        end

        private

        def section_exists?(name)
          !(file_collection || self).get_section(name).nil?
        end

        def take(line)
          return (@section&.entries || contents) << line if line.match?(/\A(?:\s*\z|[#;]|\s*rem\s)/i)
          return @section[@key] += "\n#{line.chomp}" if @key && line.match?(/\A\s/)

          line.match(/\A\[([^\]]+)\]/) { |header| start_section(header[1]) } ||
            line.match(/\A\s*([^\s=]+)\s*=\s*(.*)/) { |setting| add_setting(*setting.captures) }
        end

        def start_section(name)
          @key = nil
          @section = add_section(name)
        end

        def add_setting(key, value)
          refuse("Property with key #{key.inspect} outside of a section") unless @section
          @section[@key = key] = value.rstrip
        end

        def refuse(message, line = nil)
          raise IniParseError.new(message, @file, line)
        end
      end

      # Several files, among which a section's name is unique.
      class FileCollection
        attr_reader :files

        def initialize
          @files = {}
        end

        def read(path)
          new_physical_file(path).read
        end

        def store
          files.each_value(&:store)
        end

        def each_file(&block)
          files.each_key(&block)
        end

        def each_section(&block)
          files.values.flat_map(&:sections).each(&block)
        end

        def get_section(name)
          each_section.select { |section| section.name == name }.last
        end
        alias [] get_section

        def include?(name)
          !get_section(name).nil?
        end

        def add_section(name, path)
          (files[path] || new_physical_file(path)).add_section(name)
        end

        private

        def new_physical_file(path)
          files[path] = PhysicalFile.new(path).tap { |made| made.file_collection = self }
        end
      end

      File = FileCollection
    end
  end
end
