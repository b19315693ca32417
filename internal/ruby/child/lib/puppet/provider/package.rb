# frozen_string_literal: true

module Puppet
  class Provider
    # The parent of package providers, which define #query.
    class Package < Provider
      def self.prefetch(packages)
        instances.each { |found| packages[found.name]&.provider = found }
      end

      def properties
        @property_hash = query.to_h if @property_hash.empty?
        @property_hash[:ensure] = self.class.feature?(:purgeable) ? :purged : :absent if @property_hash.empty?
        @property_hash.dup
      end

      def flush
        @property_hash.clear
      end

      def validate_source(_source)
        true
      end

      def join_options(options)
        options&.flat_map { |option| option.is_a?(Hash) ? option.sort.map { |pair| pair.join('=') } : option }
      end

      # The parent of those whose program a resource may name, with `command`.
      class Targetable < Package
        def self.prefetch(packages)
          packages.values.group_by { |package| package.original_parameters[:command] }.each do |program, group|
            found = instances(program).to_h { |one| [one.name, one] }
            group.each { |package| package.provider = found[package[:name]] if found[package[:name]] }
          end
        end

        def self.validate_command(program)
          raise Error, "Provider #{name} package command is not functional on this host" unless program
          raise Error, "Provider #{name} package command '#{program}' does not exist on this host" unless File.file?(program)
        end

        def resource_or_provider_command
          resource.original_parameters[:command] || self.class.provider_command
        end
      end
    end
  end
end
