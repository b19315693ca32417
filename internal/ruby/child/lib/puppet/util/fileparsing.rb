# frozen_string_literal: true

module Puppet
  module Util
    # Turns the lines of a file into hashes, and back.
    module FileParsing
      # One kind of line: text that is kept as it is, or a record of fields.
      # The hooks process, post_parse, pre_gen and to_line run in it.
      class FileRecord
        include Util

        HOOKS = %i[post_parse pre_gen to_line].freeze

        attr_reader :type
        attr_accessor :name, :fields, :optional, :absent, :separator, :joiner, :match, :rollup, :rts

        def initialize(type, name, options, &block)
          @type = type
          @name = name.to_sym
          settings = { absent: '', separator: /\s+/, joiner: ' ', rollup: true }.merge(options.compact)
          settings.each { |option, value| send("#{option}=", value) unless option == :block_eval }
          @fields, @optional = [fields, optional].map { |names| names.to_a.map(&:to_sym) }
          return unless block

          options[:block_eval] == :instance ? instance_eval(&block) : meta_def(options[:block_eval] || :process, &block)
        end

        HOOKS.each { |hook| define_method("#{hook}=") { |block| meta_def(hook, &block) } }

        def text?
          type == :text
        end

        def read(line)
          details = text? ? ({ line: line } if match.match?(line)) : fields_of(line)
          return unless details

          details[:record_type] = name
          details.tap { post_parse(details) if respond_to?(:post_parse) }
        end

        def write(details)
          details = details.dup.tap { |copy| pre_gen(copy) } if respond_to?(:pre_gen)
          return details[:line] if text?
          return to_line(details) if respond_to?(:to_line)

          if rts
            join(details).sub(rts == true ? /\s+$/ : rts, '')
          else
            join(details)
          end
        end

        def join(details)
          fields.map do |field|
            next details[field].to_s unless [nil, :absent, [:absent]].include?(details[field])

            optional.include?(field) ? absent : raise(ArgumentError, "Field '#{field}' is required")
          end.compact.join(joiner)
        end

        private

        def fields_of(line)
          return process(line.dup) if respond_to?(:process)
          return match.match(line) { |found| named(found.captures) } if match

          words = line.split(separator == ' ' ? / / : separator)
          words[(fields.size - 1)..] = words.drop(fields.size - 1).join(joiner) if rollup && words.size > fields.size
          named(words).transform_values { |word| word || :absent }
        end

        def named(words)
          fields.zip(words).to_h { |field, word| [field, word == absent ? :absent : word] }
        end
      end

      attr_writer :line_separator, :trailing_separator

      def line_separator
        @line_separator || "\n"
      end

      def trailing_separator
        @trailing_separator != false
      end

      def text_line(name, options, &block)
        raise ArgumentError, 'You must provide a :match regex for text lines' unless options.key?(:match)

        add_line_type(FileRecord.new(:text, name, options, &block))
      end

      def record_line(name, options, &block)
        raise ArgumentError, 'Must include a list of fields' unless options.key?(:fields)

        add_line_type(FileRecord.new(:record, name, options, &block))
      end

      def record_type(name)
        line_types[name.to_sym]
      end

      def fields(name)
        record_type(name)&.fields&.dup
      end

      def valid_attr?(name, attribute)
        attribute.to_sym == :ensure || fields(name).to_a.include?(attribute.to_sym)
      end

      def lines(text)
        text.split(line_separator)
      end

      def parse(text)
        lines(text).each.with_index(1).map do |line, number|
          parse_line(line) or raise ResourceError.new("Could not parse line #{line.inspect}", nil, number)
        end
      end

      def parse_line(line)
        raise DevError, 'No record types defined; cannot parse lines' if line_types.empty?

        line_types.each_value.lazy.map { |kind| kind.read(line) }.find(&:itself)
      end

      def to_line(details)
        kind = record_type(details[:record_type]) or raise ArgumentError, "Invalid record type #{details[:record_type].inspect}"
        kind.write(details)
      end

      def to_file(records)
        records.map { |record| to_line(record) }.join(line_separator) + (trailing_separator ? line_separator : '')
      end

      private

      def line_types
        @line_types ||= {}
      end

      def add_line_type(kind)
        raise ArgumentError, "Line type #{kind.name} is already defined" if line_types.key?(kind.name)

        line_types[kind.name] = kind
      end
    end
  end
end
