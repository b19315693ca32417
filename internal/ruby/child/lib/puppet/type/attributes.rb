# frozen_string_literal: true

module Puppet
  class Type
    # Reading and setting the attributes of one resource. Plugins use
    # @parameters, which holds the Parameter or Property of each that is set.
    module Attributes
      def [](name)
        self.fail("Invalid parameter #{name}(#{name.inspect})") unless self.class.validattr?(name)
        parameter(real_name(name))&.value
      end

      def []=(name, given)
        self.fail("no parameter named '#{name}'") unless self.class.validattr?(name)
        name = real_name(name)
        raise Error, "Got nil value for #{name}" if given.nil?

        begin
          newattr(name)&.value = given
        rescue Error, ArgumentError => e
          self.fail(ResourceError, "Parameter #{name} failed on #{ref}: #{Bunraku::Failure.explain(e)}", e)
        end
      end

      def value(name)
        @parameters[name.to_sym]&.value
      end

      def should(name)
        property(name)&.should
      end

      def parameter(name)
        @parameters[name.to_sym]
      end

      def property(name)
        parameter(name).then { |found| found if found.is_a?(Property) }
      end

      def propertydefined?(name)
        @parameters.key?(name.to_sym)
      end

      def parameters
        @parameters.dup
      end

      def properties
        @parameters.values_at(*self.class.validproperties).compact
      end

      def eachproperty(&block)
        properties.each(&block)
      end

      def parameters_with_value
        @parameters.values_at(*self.class.allattrs).compact
      end

      def eachparameter(&block)
        parameters_with_value.each(&block)
      end

      def to_hash
        @parameters.transform_values(&:value)
      end

      def delete(name)
        @parameters.delete(name.to_sym) or raise DevError, "Undefined attribute '#{name}' in #{self}"
      end

      # Gives nil for an attribute that needs a feature which the provider lacks.
      def newattr(name)
        name = name.is_a?(Class) ? name.name : name.to_sym
        made = self.class.attrclass(name) or raise Error, "Resource type #{type} does not support parameter #{name}"
        return @parameters[name] ||= made.new(resource: self) if provider.nil? || provider.class.supports_parameter?(made)

        missing = made.required_features.reject { |feature| provider.class.feature?(feature) }.join(', ')
        debug("Provider #{provider.class.name} does not support features #{missing}; not managing attribute #{name}")
        nil
      end

      def add_property_parameter(name)
        return false if propertydefined?(name) || !self.class.validproperty?(name)

        newattr(name)
        true
      end

      # As in Puppet, a default of false is no default.
      def set_default(name) # rubocop:disable Naming/AccessorMethodName
        return if propertydefined?(name) || !self.class.attrclass(name)&.method_defined?(:default)

        attribute = newattr(name) or return
        default = attribute.default
        default ? attribute.value = default : @parameters.delete(name)
      end

      def copy_metaparams(others)
        others.each { |name, other| self[name] = other.value if other.metaparam? && name != :alias }
        nil
      end

      def name_var
        @name_var = self.class.key_attributes.then { |keys| keys.size == 1 && keys.first } if @name_var.nil?
        @name_var
      end

      def uniqueness_key
        self.class.key_attributes.sort.map { |key| self[key] }
      end

      protected

      def set_sensitive_parameters(names) # rubocop:disable Naming/AccessorMethodName
        names.each { |name| mark_sensitive(name) }
        @parameters.each_value { |one| one.sensitive ||= one.is_sensitive if one.respond_to?(:is_sensitive) }
      end

      private

      def real_name(name)
        (name.to_sym == :name && name_var) || name.to_sym
      end

      def mark_sensitive(name)
        return property(name).sensitive = true if property(name)

        why = if parameter(name) then "#{name} is a parameter and not a property, and cannot be automatically redacted"
              else
                'the property itself was not assigned a value'
              end
        warning("Unable to mark '#{name}' as sensitive: #{why}.")
      end

      def assign(given)
        self[name_var] = given.delete(name_var) if name_var
        set_default(:provider)
        declared, others = (self.class.allattrs | given.keys).partition { |name| given.key?(name) }
        declared.each { |name| self[name] = given[name] }
        others.each { |name| set_default(name) }
      end
    end
  end
end
