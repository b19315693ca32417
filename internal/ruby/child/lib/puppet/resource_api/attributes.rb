# frozen_string_literal: true

module Puppet
  module ResourceApi
    # Keeps a value whole, once it is known to be of the attribute's type.
    module Typed
      # The harness takes false for "not managed", so booleans pass through it as symbols.
      SYMBOLS = { true => :true, false => :false }.freeze

      attr_reader :rs_value

      private

      def accept(given)
        given = SYMBOLS.invert.fetch(given, given)
        given = given.to_s if name == :ensure
        definition = resource.type_definition
        fault = definition.attributes.key?(name) && definition.mismatch(name, given, "#{definition.name}.#{name}")
        raise ResourceError, fault if fault

        @rs_value = given
      end
    end

    # A namevar or a parameter.
    class Parameter < Puppet::Parameter
      include Typed

      def value
        rs_value
      end

      def value=(given)
        accept(given)
      end
    end

    # What get reports and nobody may set.
    class ReadOnlyParameter < Parameter
      def value=(given)
        raise ResourceError, "Attempting to set `#{name}` read_only attribute value to `#{given}`"
      end
    end

    # A property. Nothing changes until the resource is flushed.
    class Property < Puppet::Property
      include Typed

      def should
        name == :ensure ? rs_value&.to_sym : SYMBOLS.fetch(rs_value, rs_value)
      end

      def should=(given)
        @should = [accept(given)]
      end

      def retrieve
        resource.rsapi_current_state[name]
      end

      def insync?(current)
        verdict, @explanation = resource.custom_insync(name)
        return verdict unless verdict.nil?

        name == :ensure ? rs_value == current.to_s : super
      end

      def change_to_s(from, to)
        @explanation.to_s.empty? ? super : @explanation
      end

      def sync; end
    end

    # Lets a type with no properties use custom_insync.
    class InsyncTrigger < Property
      defaultto 'do_not_specify_in_manifest'

      def insync?(_current)
        verdict, @explanation = resource.custom_insync(name)
        @explanation ||= 'Custom insync logic determined that this resource is out of sync'
        verdict
      end
    end
  end
end
