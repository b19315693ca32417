# frozen_string_literal: true

module Puppet
  class Type
    # The words that the block of newtype is written in, and what can be asked
    # of the attributes that they define.
    module Definition
      RELATIONS = %i[require before subscribe notify].freeze

      attr_reader :name, :properties
      attr_accessor :doc, :self_refresh, :is_capability
      alias desc doc=
      alias is_capability? is_capability

      def initvars
        @parameters = []
        @properties = []
        @automatic = Hash.new { |all, kind| all[kind] = {} }
      end

      def to_s
        name ? "Puppet::Type::#{name.to_s.capitalize}" : 'Puppet::Type'
      end

      def newparam(name, options = {}, &definition)
        made = attribute(name, options[:parent] || Parameter, 'Parameter', options[:attributes], definition)
        made.required_features = options[:required_features] if options[:required_features]
        made.isnamevar if options[:namevar]
        define_method("#{name}?") { true if [true, :true].include?(self[name]) } if options[:boolean]
        made.tap { @parameters << made }
      end

      def newproperty(name, options = {}, &definition)
        raise DevError, "Class #{self.name} already has a property named #{name}" if validproperty?(name)

        made = attribute(name, options[:parent] || Property, '', options, definition)
        made.define_method(:retrieve) { provider.send(options[:retrieve]) } if options[:retrieve]
        made.tap { made.name == :ensure ? @properties.unshift(made) : @properties.push(made) }
      end

      def ensurable(&definition)
        newproperty(:ensure, parent: Property::Ensure, &definition || proc { defaultvalues })
      end

      def ensurable?
        %i[exists? create destroy].all? { |method| public_method_defined?(method) }
      end

      def validate(&check)
        define_method(:validate, &check)
      end

      RELATIONS.each do |kind|
        define_method("auto#{kind}") { |type, &targets| @automatic[kind][type] = targets }
        define_method("eachauto#{kind}") { |&block| @automatic[kind].each(&block) }
      end

      %i[device host all].each { |target| define_method("apply_to_#{target}") { @apply_to = target } }

      def for_devices_only?
        @apply_to == :device
      end

      def isomorphic?
        @isomorphic != false
      end

      def needs_ensure_retrieved
        true
      end

      def native?
        false
      end

      def parameters
        @parameters.map(&:name)
      end

      def validproperties
        @properties.map(&:name)
      end

      def paramclass(name)
        @parameters.find { |made| made.name == name }
      end

      def propertybyname(name)
        @properties.find { |made| made.name == name.to_sym }
      end
      alias validproperty? propertybyname

      def validparameter?(name)
        !(paramclass(name) || metaparamclass(name)).nil?
      end

      def attrclass(name)
        (@classes ||= {})[name] ||= propertybyname(name) || paramclass(name.to_sym) || metaparamclass(name)
      end

      def attrtype(name)
        made = attrclass(name) or return
        return :meta if made.metaparam

        propertybyname(name) ? :property : :param
      end

      def validattr?(name)
        name.to_sym == :name || !attrclass(name).nil?
      end

      def valid_parameter?(name)
        validattr?(name)
      end

      # The order in which a resource's attributes are given their values.
      def allattrs
        key_attributes | (parameters & [:provider]) | validproperties | parameters | metaparams
      end

      def key_attribute_parameters
        @parameters.select { |made| made.isnamevar? || made.name == :name }
      end

      def key_attributes
        key_attribute_parameters.map(&:name)
      end

      def title_patterns
        keys = key_attributes
        raise DevError, 'you must specify title patterns when there are two or more key attributes' if keys.size > 1

        keys.map { |key| [/(.*)/m, [[key]]] }
      end

      def parse_title(title)
        patterns = title_patterns
        return { name: title } if patterns.nil? || patterns.empty?

        pattern, targets = patterns.find { |candidate, _| candidate.match?(title.to_s) }
        raise Error, "No set of title patterns matched the title \"#{title}\"." unless pattern

        targets.zip(pattern.match(title.to_s).captures).to_h { |(key, change), text| [key, change ? change.call(text) : text] }
      end

      private

      def attribute(name, parent, prefix, options, definition)
        @classes = nil
        Bunraku::Subclass.make(name, parent: parent, under: self, prefix: prefix, options: options).tap do |made|
          made.class_eval(&definition) if definition
        end
      end
    end
  end
end
