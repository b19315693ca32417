# frozen_string_literal: true

module Puppet
  # One attribute of one resource.
  class Parameter
    require 'puppet/parameter/values'
    require 'puppet/parameter/definition'

    extend Definition
    extend Util
    include Util
    include Util::Errors
    include Util::Logging

    attr_accessor :resource, :parent, :sensitive

    def initialize(resource: nil, value: nil, should: nil)
      @resource = resource or raise DevError, "No resource set for #{name}"
      self.value = value || should if value || should
    end

    %i[name required? isnamevar?].each { |method| define_method(method) { self.class.send(method) } }
    %i[file line provider noop].each { |method| define_method(method) { @resource.send(method) } }

    def metaparam?
      self.class.metaparam
    end

    def value
      unmunge(@value) unless @value.nil?
    end

    def value=(given)
      validate(given)
      @value = munge(given)
    end

    def validate(given)
      unsafe_validate(given)
    rescue ArgumentError => e
      self.fail(Error, e.message, e)
    rescue Error, TypeError
      raise
    rescue StandardError => e
      raise DevError, "Validate method failed for class #{name}: #{Bunraku::Failure.message(e)}", e.backtrace
    end

    def munge(given)
      unsafe_munge(given)
    rescue Error
      raise
    rescue StandardError => e
      raise DevError, "Munging failed for value #{given.inspect} in class #{name}: #{Bunraku::Failure.message(e)}",
            e.backtrace
    end

    def unmunge(kept)
      unsafe_unmunge(kept)
    end

    def unsafe_validate(given)
      self.class.value_collection.validate(given)
    end

    def unsafe_munge(given)
      self.class.value_collection.munge(given)
    end

    def unsafe_unmunge(kept)
      kept
    end

    # Unlike Kernel#format, this hides the arguments of a secret attribute.
    def format(template, *args)
      template % args.map { |arg| sensitive ? '[redacted]' : arg.to_s }
    end

    def path
      "#{@resource.path}/#{name}"
    end

    def tags
      @resource.tags | [name.to_s]
    end

    def log(message)
      send_log(@resource[:loglevel], message)
    end

    def log_source
      @resource.engine_id ? [@resource.engine_id, name] : path
    end

    def to_s
      name.to_s
    end

    def inspect
      "#<#{path}>"
    end

    # Takes true, false, yes and no, and gives true or false.
    class Boolean < Parameter
      def self.initvars
        super
        newvalues(*Coercion.boolean_values)
      end

      def unsafe_munge(given)
        Coercion.boolean(given)
      end
    end

    # Takes an absolute path or, after accept_arrays, several.
    class Path < Parameter
      def self.accept_arrays(accept = true) # rubocop:disable Style/OptionalBooleanParameter
        @accept_arrays = accept
      end

      def self.arrays?
        @accept_arrays
      end

      def validate_path(paths)
        self.fail("#{name} only accepts a single path, not an array of paths") if paths.is_a?(Array) && !self.class.arrays?
        self.fail("#{name} must be a fully qualified path") unless Array(paths).all? { |one| absolute_path?(one) }
        paths
      end
      alias unsafe_validate validate_path
    end

    # Takes a package manager's options: strings, and hashes of flag and value.
    class PackageOptions < Parameter
      def unsafe_munge(given)
        [given].flatten(1).each do |option|
          self.fail('Expected either a string or hash of options') unless option.is_a?(String) || option.is_a?(Hash)
        end
      end
    end
  end
end
