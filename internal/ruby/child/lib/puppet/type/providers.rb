# frozen_string_literal: true

module Puppet
  class Type
    # A type's providers, and the features that they may have.
    module Providers
      attr_writer :defaultprovider

      def provider_hash
        @provider_hash ||= {}
      end

      def providers
        provider_hash.keys
      end

      def provider(name)
        name = name.to_sym
        unless provider_hash[name]
          provider_files.grep(%r{/#{Regexp.escape(name)}\.rb\z}) do |path|
            Bunraku::Plugins.autoload(path)
          end
        end
        provider_hash[name]
      end

      def validprovider?(name)
        provider(name)&.suitable?
      end

      def provide(name, options = {}, &definition)
        providify
        made = provider_class(name, parent_provider(name, options[:parent]), options)
        made.class_eval(&definition) if definition
        @defaultprovider = nil
        provider_hash[made.name] = made
      end

      def load_providers
        provider_files.each { |path| Bunraku::Plugins.autoload(path) }
      end

      def provider_files
        Bunraku::Engine.call('providers', name)
      end

      def suitableprovider
        provider_hash.values.select(&:suitable?).reject { |made| made.name == :fake }
      end

      def defaultprovider
        @defaultprovider ||= begin
          suitable = suitableprovider
          wanted = suitable.select(&:default?)
          most_specific(wanted.empty? ? suitable : wanted)
        end
      end

      def providers_by_source
        [defaultprovider, *suitableprovider].compact.uniq(&:source)
      end

      def providify
        return if paramclass(:provider)

        newparam(:provider) do
          desc 'The provider to use. It is usually chosen for the machine.'
          defaultto { resource.class.defaultprovider&.name }
          munge do |given|
            resource.provider = given.is_a?(Array) ? given.first : given
            resource.provider.class.name
          end
          validate do |given|
            wanted = given.is_a?(Array) ? given.first : given
            next if wanted.is_a?(Provider) || resource.class.provider(wanted)

            raise ArgumentError, "Invalid #{resource.class.name} provider '#{wanted}'"
          end
        end
      end

      # A provider has a feature that it declares, or whose methods it has.
      def feature(name, _doc, options = {})
        features << name.to_sym
        methods = options[:methods]
        feature_module.define_method("#{name}?") do
          made = is_a?(Class) ? self : self.class
          made.declared_feature?(name.to_sym) || (!methods.nil? && methods.all? { |one| made.public_method_defined?(one) })
        end
      end

      def features
        @features ||= []
      end

      def feature_module
        @feature_module ||= ::Module.new
      end

      # The resources that are on the machine.
      def instances
        raise DevError, "#{name} has no providers and has not overridden 'instances'" if provider_hash.empty?

        found = providers_by_source.flat_map(&:instances)
        found.map { |one| [one.respond_to?(:title) ? one.title : one.name, one] }.uniq(&:first).map do |title, one|
          new(name: one.name, provider: one, title: title).tap do |resource|
            validproperties.each { |property| resource.newattr(property) }
          end
        end
      end

      def read_from_machine(title)
        resource = new(title: title)
        validproperties.each { |property| resource.newattr(property) }
        resource.provider.class.prefetch(title => resource) if resource.provider.class.respond_to?(:prefetch)
        resource.to_resource
      end

      private

      def provider_class(name, parent, options = {})
        Bunraku::Subclass.make(name, parent: parent, under: self, prefix: 'Provider',
                                     options: { resource_type: self }.merge(options))
                         .include(feature_module).extend(feature_module)
      end

      def parent_provider(name, parent)
        found = parent.nil? || parent.is_a?(Class) ? parent || Provider : provider(parent)
        found or raise DevError, "Could not find parent provider #{parent} of #{name}"
      end

      def most_specific(candidates)
        best = candidates.map(&:specificity).max
        tied = candidates.select { |made| made.specificity == best }
        if tied.size > 1
          Puppet.warning("Found multiple default providers for #{name}: #{tied.map(&:name).join(', ')}; using #{tied.first.name}")
        end
        tied.first
      end
    end
  end
end
