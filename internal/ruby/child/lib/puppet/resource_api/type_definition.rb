# frozen_string_literal: true

module Puppet
  module ResourceApi
    # The hash that register_type was given; `context.type` to a provider.
    class TypeDefinition
      FEATURES = %w[canonicalize custom_generate custom_insync remote_resource simple_get_filter supports_noop].freeze
      BEHAVIOURS = [nil, :namevar, :parameter, :read_only, :init_only].freeze

      attr_reader :definition, :attributes

      def initialize(definition)
        @definition = definition
        %i[name attributes].each { |key| raise DevError, "A resource type must have `#{key}`" unless definition[key] }
        @attributes = definition[:attributes].transform_values do |options|
          options.key?(:behavior) ? options.merge(behaviour: options[:behavior]) : options
        end
        attributes.each { |attribute, options| check_attribute(attribute, options) }
        unknown = definition[:features].to_a - FEATURES
        Puppet.warning("Unknown feature detected: #{unknown.inspect}") if unknown.any?
      end

      def name
        definition[:name]
      end

      def class_name
        name.to_s.split('_').map(&:capitalize).join
      end

      def feature?(feature)
        definition[:features].to_a.include?(feature)
      end

      def ensurable?
        attributes.key?(:ensure)
      end

      def title_patterns
        definition[:title_patterns].to_a
      end

      def behaving(*behaviours)
        found = (@behaving ||= {})[behaviours] ||= attributes.select { |_, one| behaviours.include?(one[:behaviour]) }.keys
        found.dup
      end

      def namevars
        behaving(:namevar)
      end

      def insyncable_attributes
        behaving(nil)
      end

      def insync_trigger?
        feature?('custom_insync') && insyncable_attributes.empty?
      end

      def optional?(attribute)
        attributes[attribute][:type].match?(/\A\s*Optional\b/)
      end

      # What is wrong with a value for an attribute, or nil.
      def mismatch(attribute, value, subject)
        type = (@types ||= {})[attribute] ||= Pops::Types::TypeParser.new.parse(attributes[attribute][:type])
        Bunraku::Engine.call('type.mismatch', subject, type, value) unless type.instance?(value)
      end

      # Checks one of the hashes that the provider's get returned.
      def check_schema(found, prefix = 'Provider returned data that does not match the Type Schema')
        missing = namevars.find { |namevar| found[namevar].nil? }
        raise ResourceError, "`#{name}.get` did not return a value for the `#{missing}` namevar attribute" if missing

        faults = found.map do |key, value|
          attributes.key?(key) ? mismatch(key, value, key.to_s) : ("#{key} is unknown" unless key == :title)
        end.compact
        ResourceApi.questionable(["#{prefix} for `#{name}[#{found[namevars.first]}]`", *faults].join("\n    * ")) if faults.any?
      end

      private

      def check_attribute(attribute, options)
        raise DevError, "`#{name}.#{attribute}` has no type" unless options[:type]
        raise DevError, "must not define an attribute called `#{attribute.inspect}`" if reserved?(attribute)
        return if BEHAVIOURS.include?(options[:behaviour])

        raise ResourceError, "`#{options[:behaviour]}` is not a valid behaviour value"
      end

      def reserved?(attribute)
        %i[title provider].include?(attribute) || Type.metaparam?(attribute)
      end
    end
  end
end
