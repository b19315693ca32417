# frozen_string_literal: true

module Facter
  module Util
    # A named fact: the weightiest suitable resolution that gives a value.
    class Fact
      attr_reader :name

      # The facts that the engine has resolved without Ruby, and that set variables which this one may read.
      attr_reader :earlier

      def initialize(name)
        @name = name.to_s.downcase.to_sym
        @earlier = []
        @resolutions = []
        @resolving = Mutex.new
      end

      def add(options = {}, &definition)
        define_resolution(options[:name], options, &definition)
      end

      def define_resolution(label, options = {}, &definition)
        made = resolution(label) || @resolutions.push(kind(options[:type]).new(label)).last
        made.has_weight(options[:weight]) if options[:weight]
        made.timeout = options[:timeout] if options[:timeout]
        made.setcode { options[:value] } if options.key?(:value)
        made.instance_eval(&definition) if definition
        made
      rescue StandardError => e
        complain("Unable to add resolve #{label.inspect} for fact '#{name}'", e)
      end

      def resolution(label)
        label && @resolutions.find { |made| made.name == label }
      end

      # As in Facter, a fact without a value is resolved each time that it is read.
      def value
        Facter.value(earlier.shift) until earlier.empty?
        return @value unless @value.nil?
        raise "Caught recursion on #{name}" if @resolving.owned?

        @resolving.synchronize { @value.nil? ? @value = resolve : @value }
      end

      def flush
        @value = nil
        Facter.flush_core(name)
      end

      private

      def kind(type)
        { simple: Resolution, aggregate: Core::Aggregate }.fetch(type || :simple) do
          raise ArgumentError, "Unknown resolution type #{type}"
        end
      end

      def resolve
        return Facter.core_value(name) if @resolutions.empty?

        Facter.in_fact { weightiest }
      end

      # A core or external fact stands unless the custom one has some weight.
      def weightiest
        ranked = @resolutions.each_with_index.sort_by { |made, index| [-made.weight, index] }
        ranked.each do |made, _|
          found = attempt(made) { return Facter.core_value(name) }
          next if found.nil?

          core = Facter.core_value(name) unless made.weight.positive?
          return core.nil? ? found : core
        end
        Facter.core_value(name)
      end

      # Yields after an error, which in Facter ends the search unless it is a timeout.
      def attempt(made)
        made.value if made.suitable?
      rescue StandardError, ScriptError => e
        complain("Error while resolving custom fact fact='#{name}', resolution='#{made.name || '<anonymous>'}'", e)
        yield unless e.is_a?(Timeout::Error)
      end

      # An error that Facter would not have met must not pass for a fact without a value.
      def complain(what, error)
        raise error unless Bunraku::Failure.own?(error)

        file, line = Bunraku::Failure.place(error)
        Facter.log_exception(error, "#{what}: #{Bunraku::Failure.message(error)}#{" (plugin: #{file}, line: #{line})" if file}")
      end
    end

    # What the two kinds of resolution share: confines, weight and timeout.
    class Resolvable
      attr_reader :name
      attr_accessor :timeout

      def initialize(name)
        @name = name
        @confines = []
      end

      # Takes facts and their wanted values, a fact and a block, or a block. Facter passes over anything else.
      def confine(facts = nil, &test)
        return unless test || facts.is_a?(Hash)
        return @confines << test unless facts
        return @confines << -> { Facter.value(facts)&.then { |found| test.call(lower(found)) } } unless facts.is_a?(Hash)

        facts.each { |fact, wanted| @confines << -> { matches?(Facter.value(fact), wanted) } }
      end

      def has_weight(weight)
        @weight = weight
        self
      end

      def weight
        @weight || @confines.size
      end

      def on_flush; end

      def suitable?
        @confines.all?(&:call)
      rescue StandardError => e
        raise unless Bunraku::Failure.own?(e)

        Facter.debug("Confine raised #{e.class} #{e.message}")
        false
      end

      def value
        plain(timeout&.positive? ? Timeout.timeout(timeout) { compute } : compute)
      end

      private

      def matches?(found, wanted)
        !found.nil? && [wanted].flatten.any? { |one| lower(one) === lower(found) } # rubocop:disable Style/CaseEquality
      end

      def lower(value)
        value.is_a?(String) || value.is_a?(Symbol) ? value.to_s.downcase : value
      end

      def plain(value)
        case value
        when Hash then value.to_h { |key, item| [key.to_s, plain(item)] }
        when Array then value.map { |item| plain(item) }
        when String, Numeric, true, false, nil then value
        when Symbol then value.to_s
        else value.respond_to?(:strftime) ? value.iso8601 : raise("Expected a fact's value, but got a #{value.class}")
        end
      end
    end

    # A fact's value from a block or a command.
    class Resolution < Resolvable
      %i[exec which absolute_path? search_paths with_env].each do |method|
        meta_def(method) { |*args, &block| Core::Execution.send(method, *args, &block) }
      end

      def setcode(command = nil, &block)
        raise ArgumentError, 'You must pass either code or a block' unless command || block

        @code = command ? -> { Core::Execution.exec(command).then { |output| output unless output == '' } } : block
      end

      private

      def compute
        @code&.call
      end
    end
  end

  module Core
    # A fact's value from chunks, merged or given to a block.
    class Aggregate < Util::Resolvable
      def chunk(name, options = {}, &block)
        chunks[name] = [Array(options[:require]), block]
      end

      def aggregate(&block)
        @combine = block
      end

      private

      def chunks
        @chunks ||= {}
      end

      def compute
        results = {}
        chunks.each_key { |name| evaluate(name, results, []) }
        @combine ? @combine.call(results) : results.values.reduce { |all, part| merge(all, part) }
      end

      def evaluate(name, results, path)
        raise "Found a cycle of chunks: #{[*path, name].join(' -> ')}" if path.include?(name)

        results.fetch(name) do
          needs, block = chunks.fetch(name)
          results[name] = block.call(*needs.map { |need| evaluate(need, results, [*path, name]) })
        end
      end

      def merge(left, right)
        return left || right if left.nil? || right.nil?
        return left + right if [left, right].all?(Array)
        return left.merge(right) { |_, one, other| merge(one, other) } if [left, right].all?(Hash)

        raise ArgumentError, "Cannot merge #{left.inspect} and #{right.inspect}: give the fact an `aggregate` block"
      end
    end
  end
end
