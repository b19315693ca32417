# frozen_string_literal: true

module Puppet
  module Pops
    # Puppet's data types. The engine does the work: a type here is a handle.
    module Types
      # Any type.
      class PAnyType < Bunraku::Foreign
        # Types that are settled without asking the engine.
        PLAIN = { 'Any' => BasicObject, 'String' => String, 'Array' => Array, 'Hash' => Hash,
                  'Integer' => Integer, 'Numeric' => Numeric }.freeze

        def instance?(value, _guard = nil)
          plain = PLAIN[@text]
          return value.is_a?(plain) if plain
          return value.is_a?(Lookup::Context) if @text.start_with?("Object[{name => 'Puppet::LookupContext'")
          return Bunraku::Engine.call('type.instance', self, value) unless brief?(value)

          # A Hiera backend is given the same keys and options thousands of times, and a provider lists the same values.
          @answers ||= {}
          @answers.fetch(Bunraku::Wire.dump(value)) { |key| @answers[key] = Bunraku::Engine.call('type.instance', self, value) }
        end

        def assignable?(other, _guard = nil)
          Bunraku::Engine.call('type.assignable', self, other)
        end

        def generalize
          Bunraku::Engine.call('type.generalize', self)
        end

        def name
          @text[/\A[\w:]+/]
        end
        alias simple_name name

        private

        def brief?(value)
          return brief_scalar?(value) unless value.is_a?(Hash) || value.is_a?(Array)

          value.size <= 4 && value.to_a.flatten(value.is_a?(Hash) ? 1 : 0).all? { |item| brief_scalar?(item) }
        end

        def brief_scalar?(value)
          case value
          when String then value.bytesize <= 256
          when Integer, true, false, nil then true
          end
        end
      end

      %w[Array Binary Boolean Callable CatalogEntry Collection Default Enum Float Hash Integer Iterable NotUndef Numeric
         Object Optional Pattern Regexp Scalar SemVer Sensitive String Struct Timespan Timestamp Tuple Type
         TypeAlias Undef Variant].each { |name| const_set("P#{name}Type", Class.new(PAnyType)) }

      # The members of an Enum or of a bounded Integer, also behind an alias.
      module Members
        def each(&block)
          members = Bunraku::Engine.call('iterate', self) or return super
          members.each(&block)
        end
      end
      [PEnumType, PIntegerType, PTypeAliasType].each { |type| type.include(Members) }

      def self.class_of(name)
        constant = "P#{name}Type"
        name.match?(/\A\w+\z/) && const_defined?(constant, false) ? const_get(constant) : PAnyType
      end

      # A resource type, or with a title a reference.
      class PResourceType < PCatalogEntryType
        def self.reference(type, title, text)
          (type == 'Class' ? PClassType : self).new(nil, text).tap { |made| made.refer_to(type, title) }
        end

        attr_reader :title

        def refer_to(type, title)
          @type_name = type
          @title = title
        end

        def type_name
          @type_name || (@text unless @text == 'Resource')
        end

        def to_wire
          title ? ['reference', type_name, title] : super
        end
      end

      # A reference to a class.
      class PClassType < PResourceType
        def class_name
          title&.downcase
        end
      end

      # Parses a type from its text.
      class TypeParser
        def self.singleton
          new
        end

        def parse(text, _context = nil)
          Bunraku::Engine.call('type.parse', text, [])
        end
      end

      # Relates values to types.
      class TypeCalculator
        class << self
          def singleton
            self
          end

          def instance?(type, value)
            type.instance?(value)
          end

          def assignable?(type, other)
            type.assignable?(other)
          end

          def infer(value)
            Bunraku::Engine.call('type.infer', value, false)
          end

          # The type remembers its value, from which a mismatch is described.
          def infer_set(value)
            Bunraku::Engine.call('type.infer', value, true).tap { |type| type.meta_def(:inferred_from) { value } }
          end
        end
      end

      # Words the difference between a type and that of a value.
      class TypeMismatchDescriber
        def self.singleton
          new
        end

        def describe_mismatch(subject, expected, actual)
          return "#{subject} expects #{expected}, got #{actual}" unless actual.respond_to?(:inferred_from)

          Bunraku::Engine.call('type.mismatch', subject, expected, actual.inferred_from)
        end
      end

      # Raised for a value of the wrong type.
      class TypeAssertionError < Puppet::Error; end

      # Checks a value against a type.
      module TypeAsserter
        def self.assert_instance_of(subject, type, value, nil_ok = false) # rubocop:disable Style/OptionalBooleanParameter
          return value if (nil_ok && value.nil?) || type.instance?(value)

          subject = format(*subject) if subject.is_a?(Array)
          raise TypeAssertionError, Bunraku::Engine.call('type.mismatch', "#{subject} has wrong type,", type, value)
        end
      end

      # Formats a value as String.new does.
      module StringConverter
        def self.convert(value, formats = :default)
          Bunraku::Engine.call('format', value, formats)
        end
      end
    end
  end
end
