# frozen_string_literal: true

module Puppet
  module Util
    # Puppet.features: named tests, most of them for a library. A test that
    # fails is tried again, since the run may install what it needs. A module
    # may define a test's method itself, and then keeps its answer in @results.
    class Feature
      LIBRARIES = { augeas: 'augeas', libshadow: 'shadow', selinux: 'selinux', zlib: 'zlib', hocon: 'hocon',
                    ldap: 'ldap', syslog: 'syslog', msgpack: 'msgpack', json: 'json', ssh: 'net/ssh' }.freeze

      def initialize
        @tests = { posix: -> { true }, pson: -> { true }, root: -> { SUIDManager.root? } }
        @results = {}
      end

      def add(name, options = {}, &test)
        @results.delete(name.to_sym)
        @tests[name.to_sym] = test || -> { Array(options[:libs]).all? { |library| loads?(library) } }
      end

      def method_missing(method, *)
        return super unless method.to_s.end_with?('?')

        name = method.to_s.chop.to_sym
        unless @tests.key?(name)
          define(name)
          return public_send(method) if singleton_class.method_defined?(method)
        end
        @results[name] ||= passes?(name)
      end

      def respond_to_missing?(method, _private = false)
        method.to_s.end_with?('?') && [@tests, LIBRARIES].any? { |known| known.key?(method.to_s.chop.to_sym) }
      end

      private

      # A module's test comes before ours, since it may load more of the library.
      def define(name)
        path = Bunraku::Plugins.find("puppet/feature/#{name}")
        Bunraku::Plugins.autoload(path) if path
        add(name, libs: LIBRARIES[name]) if LIBRARIES.key?(name) && !@tests.key?(name)
      end

      def passes?(name)
        @tests[name]&.call ? true : false
      rescue StandardError, ScriptError => e
        Puppet.warning("Failed to load feature test for #{name}: #{e.message}")
        false
      end

      def loads?(library)
        Gem.clear_paths unless Object.autoload?(:Gem)
        require library
        true
      rescue LoadError
        Warnings.debug_once("Could not find library '#{library}'")
        false
      end
    end
  end
end
