# frozen_string_literal: true

module Bunraku
  module Native
    # A resource of the engine's: its declared values, unchecked, and munged as
    # far as its type is defined here. Setting one changes the real resource.
    module View
      # Munging these would act on the resource.
      UNMUNGED = %i[provider noop audit tag].freeze

      def self.of(type, declaration)
        type.allocate.extend(self).tap { |made| made.send(:initialize, declaration) }
      end

      def initialize(declaration)
        declaration = self.class.hash2resource(declaration) unless declaration.is_a?(Puppet::Resource)
        take_identity(declaration)
        @original_parameters = declaration.parameters
        @secrets = declaration.sensitive_parameters
        @values = declaration.parameters.transform_keys { |name| real_name(name) }
        @values[self.class.key_attributes.first || :name] ||= title
      end

      def value(name)
        name = name.to_sym
        given = @values.fetch(name) { implied(name) }
        return given if given.nil?
        return Native.symbolic(munged(name, given)) if %i[ensure provider].include?(name)

        type == :file && name == :path ? given.sub(%r{(?<=.)/+\z}, '') : munged(name, given)
      end
      alias should value

      def [](name)
        self.fail("Invalid parameter #{name}(#{name.inspect})") unless self.class.validattr?(name)
        value(real_name(name))
      end

      def []=(name, given)
        Engine.call('run.amend', engine_id, real_name(name), given) if engine_id
        @values[real_name(name)] = given
      end

      def parameter(name)
        name = name.to_sym
        return unless @values.key?(name) || (self.class.validproperty?(name) && (@listed || wanted(name)))

        (self.class.attrclass(name) || Puppet::Parameter).allocate.extend(Attribute).tap do |made|
          made.resource = self
          made.sensitive = @secrets.include?(name)
          made.meta_def(:name) { name }
        end
      end

      def parameters
        @values.keys.to_h { |name| [name, parameter(name)] }
      end

      def properties
        self.class.validproperties.map { |name| parameter(name) }.compact
      end

      def to_hash
        @values.keys.to_h { |name| [name, value(name)] }
      end

      # The values as the engine takes them.
      def declared
        @values.to_h do |name, given|
          [name, @secrets.include?(name) ? Puppet::Pops::Types::PSensitiveType::Sensitive.new(given) : given]
        end
      end

      def managed?
        self.class.validproperties.any? { |name| @values.key?(name) }
      end

      def noop?
        @values.key?(:noop) ? @values[:noop].to_s == 'true' : Puppet[:noop]
      end

      def provider
        @provider ||= self.class.hosted(@values.merge(title: title)).provider if HOSTS.include?(type.to_s)
      end

      # Marks one that was found on the machine, all of whose properties can be read.
      def listed
        @listed = true
      end

      # What a property is to be. A file's content may be given by its source.
      def wanted(name)
        value(name) || (@values[:source] if name == :content)
      end

      def retrieve
        survey(properties.map(&:name))
      end

      def to_resource
        survey(self.class.validproperties)
      end

      # Whether the property would change, going by the last reading.
      def pending?(name)
        survey([]) unless @pending
        (@pending & [name.to_s, 'ensure']).any?
      end

      def refresh
        Engine.call('native.refresh', type, title, declared)
      end

      private

      def survey(names)
        subject = engine_id ? ['run.survey', engine_id] : ['native.survey', type, title, declared]
        current, @pending = Engine.call(*subject, names)
        current['ensure'] &&= Native.symbolic(current['ensure'])
        Puppet::Resource.new(self.class, title, parameters: current.transform_values do |found|
                                                              found == 'absent' ? :absent : found
                                                            end)
      end

      def implied(name)
        return 'file' if type == :file && name == :ensure && @values.key?(:content)
        return Engine.call('native.provider', type) if name == :provider && HOSTS.include?(type.to_s)

        Native.schema(type.to_s)&.dig('defaults', name.to_s)
      end

      def munged(name, given)
        made = self.class.attrclass(name)&.new(resource: self) unless UNMUNGED.include?(name)
        return made ? made.munge(given) : given unless made.is_a?(Puppet::Property)
        return [given].flatten.map { |one| made.munge(one) } if made.match_all?

        given.is_a?(Array) ? given : made.munge(given)
      rescue Puppet::Error
        given # the engine has judged it, or will
      end

      # One attribute of such a resource.
      module Attribute
        def value
          resource.wanted(name) || resource.value(name)
        end
        alias should value

        def value=(given)
          resource[name] = given
        end
        alias should= value=

        def retrieve
          resource.retrieve[name]
        end

        def insync?(_current)
          !resource.pending?(name)
        end
        alias safe_insync? insync?
      end
    end
  end
end
