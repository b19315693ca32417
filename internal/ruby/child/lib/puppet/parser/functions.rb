# frozen_string_literal: true

module Puppet
  module Parser
    # The older function API, whose functions are methods of the calling scope.
    module Functions
      @known = {}

      class << self
        def newfunction(name, options = {}, &body)
          info = { name: "function_#{name}", arity: options[:arity] || -1, type: options[:type] || :statement }
          raise DevError, "Invalid statement type #{info[:type].inspect}" unless %i[statement rvalue].include?(info[:type])

          Scope.define_method("real_function_#{name}", &body)
          Scope.define_method(info[:name]) do |args = nil, *|
            Functions.check_count(name, info[:arity], Functions.listed(args).size)
            result = send("real_function_#{name}", args)
            Functions.returned(result) if info[:type] == :rvalue
          end
          @known[name.to_s] = info.merge(extra: File.basename(body.source_location&.first.to_s, '.rb') != name.to_s)
        end

        # The name of the scope's method for a function, or false.
        def function(name, _environment = nil)
          (load(name) || Scope.top.function?(name.to_s)) && "function_#{name}"
        end

        def load(name, _environment = nil)
          path = Bunraku::Plugins.find("puppet/parser/functions/#{name}") unless legacy?(name)
          Bunraku::Plugins.autoload(path) if path
          legacy?(name)
        end

        def load_file(name, path)
          return if legacy?(name)

          Bunraku::Plugins.adopt(path)
          Bunraku::Plugins.load(path)
          raise ArgumentError, "The code loaded from #{path} did not define the function '#{name}'" unless legacy?(name)
        end

        def legacy?(name)
          @known.key?(name.to_s)
        end
        alias loaded? legacy?

        # Whether a function was defined in a file of another name, where the engine does not look for it.
        def extra?(name)
          @known.dig(name.to_s, :extra)
        end

        def autoloader
          self
        end

        # Functions are found when they are called, so there is nothing to do.
        def loadall(_environment = nil); end

        def rvalue?(name, _environment = nil)
          @known.dig(name.to_s, :type) == :rvalue
        end

        def arity(name, _environment = nil)
          @known.dig(name.to_s, :arity) || -1
        end

        # What the caller gets of a result: a copy of every array and hash, with nil for :undef.
        def returned(value)
          case value
          when Array then value.map { |item| returned(item) }
          when Hash then value.to_h { |key, item| [returned(key), returned(item)] }
          else value unless value.equal?(:undef)
          end
        end

        def listed(args)
          return args if args.is_a?(Array)

          raise ArgumentError, 'custom functions must be called with a single array that contains the arguments'
        end

        def check_count(name, arity, given)
          return if arity.negative? ? given >= ~arity : given == arity

          wanted = arity.negative? ? "minimum #{~arity}" : arity
          raise ArgumentError, "#{name}(): Wrong number of arguments given (#{given} for #{wanted})"
        end

        # These functions see undef as '', and newer kinds of value as text.
        def arguments(values)
          values.map { |value| value.nil? ? +'' : plain(value) { |other| as_text(other) } }
        end

        # Turns references into Resources, and gives other leaves to the block.
        def plain(value, &leaf)
          case value
          when Array then value.map { |item| plain(item, &leaf) }
          when Hash then value.to_h { |key, item| [plain(key, &leaf), plain(item, &leaf)] }
          when Pops::Types::PResourceType then Puppet::Resource.new(value.type_name, value.title || '')
          else yield(value)
          end
        end

        private

        def as_text(value)
          case value
          when Regexp then value.inspect
          when Pops::Time::Timespan, Pops::Types::PBinaryType::Binary then value.to_s
          when Bunraku::Foreign then foreign_as_text(value)
          else value
          end
        end

        def foreign_as_text(value)
          raise Error, 'Use of an Iterator is not supported here' if value.is_a?(Pops::Types::Iterator)

          value.class.name.start_with?('SemanticPuppet::') ? value.to_s : value
        end
      end
    end
  end
end
