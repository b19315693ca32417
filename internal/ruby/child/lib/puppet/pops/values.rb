# frozen_string_literal: true

module Puppet
  module Pops
    module Types
      class PSensitiveType
        # A secret, which no text reveals.
        class Sensitive
          def initialize(value)
            @value = value
          end

          def unwrap
            @value
          end

          def to_s
            'Sensitive [value redacted]'
          end

          def inspect
            "#<#{self}>"
          end

          def ==(other)
            other.is_a?(Sensitive) && other.unwrap == unwrap
          end
          alias eql? ==

          def hash
            @value.hash
          end

          def to_wire
            ['sensitive', @value]
          end
        end
      end

      class PBinaryType
        # Bytes that are not text.
        class Binary
          attr_reader :binary_buffer

          class << self
            alias from_binary_string new
            alias from_string new

            def from_base64(text)
              new(text.unpack1('m'))
            end
          end

          def initialize(bytes)
            @binary_buffer = bytes.b
          end

          def to_s
            [binary_buffer].pack('m0')
          end

          def length
            binary_buffer.bytesize
          end

          def ==(other)
            other.is_a?(Binary) && other.binary_buffer == binary_buffer
          end

          def to_wire
            ['binary', binary_buffer]
          end
        end
      end

      # What step and reverse_each return without a block.
      class Iterator < Bunraku::Foreign
        include Enumerable

        def each(&block)
          Bunraku::Engine.call('iterate', self).each(&block)
        end
      end

      # Walks anything that Puppet's each does.
      module Iterable
        # A block ends the walk by raising StopIteration, as break() does.
        module Stoppable
          def each(*)
            super
          rescue StopIteration
            self
          end
        end

        def self.on(value)
          items = value.is_a?(Hash) || value.is_a?(Array) ? value.to_a : Bunraku::Engine.call('iterate', value)
          items&.each&.extend(Stoppable)&.tap { |walk| walk.meta_def(:hash_style?) { value.is_a?(Hash) } }
        end

        def self.asserted_iterable(caller, value, _infer = nil)
          on(value) or raise ArgumentError, "#{caller.class.name}(): wrong argument type (#{value.class}); " \
                                            'must be something enumerable'
        end
      end
    end

    module Time
      # A length of time, or with Timestamp a moment, counted in seconds.
      class Timespan < Bunraku::Foreign
        include Comparable

        def to_f
          Bunraku::Engine.call('create', 'Float', self)
        end

        def to_i
          to_f.to_i
        end

        def <=>(other)
          to_f <=> other.to_f
        end
      end

      # A moment.
      class Timestamp < Timespan
        def self.now
          Parser::Scope.top.call_function('new', [Types::TypeParser.new.parse('Timestamp')])
        end

        def to_time
          ::Time.at(to_f).utc
        end
      end
    end

    module Evaluator
      # A lambda written in Puppet's language.
      class PuppetProc < Proc
        attr_accessor :to_wire, :parameter_count, :required_count, :last_captures_rest

        def self.wrap(handle, required, count, rest)
          block = new { |*args| Bunraku::Engine.call('yield', block, args) }
          block.to_wire = ['handle', handle]
          block.required_count = required
          block.parameter_count = count
          block.last_captures_rest = rest
          block
        end

        alias last_captures_rest? last_captures_rest

        def arity
          required_count == parameter_count ? required_count : -required_count - 1
        end

        def parameters
          kinds = Array.new(parameter_count) { |index| index < required_count ? :req : :opt }
          kinds[-1] = :rest if last_captures_rest
          kinds.map { |kind| [kind] }
        end
      end

      # What a plugin finds in the place of a Deferred that waits for its resource's turn.
      class DeferredValue
        def initialize(resolver)
          @resolver = resolver
        end

        def resolve
          @resolver.call
        end

        # The engine refuses to write this text, so a plugin that does not resolve the value fails.
        def to_s
          "Deferred({'name' => 'unresolved', 'arguments' => []})"
        end
        alias inspect to_s
      end

      # Gives a resource type in the form that Scope#findresource takes.
      module Runtime3ResourceSupport
        def self.find_resource_type_or_class(_scope, name)
          Puppet::Resource.type_name(name)
        end
        singleton_class.alias_method :find_resource_type, :find_resource_type_or_class
      end
    end

    module Lookup
      # The one helper of Puppet's hiera.yaml reader that backends borrow.
      class HieraConfig
        def self.symkeys_to_string(data)
          return data.map { |item| symkeys_to_string(item) } if data.is_a?(Array)
          return data unless data.is_a?(Hash)

          data.to_h { |key, item| [key.is_a?(Symbol) ? key.name : key, symkeys_to_string(item)] }
        end
      end

      # What Hiera gives to a backend. The engine keeps the cache, but of
      # numbers that stand for the values, which may be any Ruby objects.
      class Context < Bunraku::Foreign
        KEPT = [] # rubocop:disable Style/MutableConstant
        FILES = {} # rubocop:disable Style/MutableConstant

        def cache(key, value)
          super(key, keep(value))
          value
        end

        def cache_all(hash)
          hash.each { |key, value| cache(key, value) }
          nil
        end

        def cached_value(key)
          super&.then { |entry| kept(key, entry) }
        end

        def cached_entries(&block)
          entries = super(&nil).to_a.map { |key, entry| [key, kept(key, entry)] }
          block ? entries.each(&block) && nil : entries.each
        end

        def cached_file_data(path)
          stamp = File.stat(path).then { |stat| [stat.ino, stat.mtime, stat.size] }
          unless FILES.dig(path, 0) == stamp
            text = File.read(path, encoding: 'UTF-8')
            FILES[path] = [stamp, block_given? ? yield(text) : text]
          end
          FILES[path].last
        end

        # Backends may also end with `throw :no_such_key`.
        def not_found
          throw :no_such_key
        end

        private

        # What the backend cached before it came to this process is a list of the one value.
        def kept(key, entry)
          entry.is_a?(Array) ? cache(key, entry.first) : KEPT[entry]
        end

        def keep(value)
          KEPT.push(value).size - 1
        end
      end
    end

    # Where in Puppet code the function was called from.
    module PuppetStack
      def self.top_of_stack
        Bunraku::Engine.call('scope.position')
      end

      def self.stacktrace
        [top_of_stack].reject(&:empty?)
      end
    end

    module Serialization
      # Gives a value in Puppet's rich data encoding.
      module ToDataConverter
        def self.convert(value, _options = {})
          Bunraku::Engine.call('rich', value)
        end
      end
    end
  end
end
