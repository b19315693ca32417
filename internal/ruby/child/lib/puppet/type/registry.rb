# frozen_string_literal: true

module Puppet
  class Type
    # Puppet::Type.type and Puppet::Type.newtype.
    module Registry
      TYPES = {} # rubocop:disable Style/MutableConstant

      def type(name)
        name = name.to_s.downcase
        return if name.include?(':')

        TYPES.fetch(name.to_sym) { find_type(name) }
      end

      # Whether #type would find one, without loading it.
      def known?(name)
        name = name.to_s.downcase
        (@known ||= { 'component' => true }).fetch(name) do
          @known[name] = TYPES[name.to_sym] || Bunraku::Native.schema(name) || Bunraku::Plugins.find("puppet/type/#{name}")
        end
      end

      def eachtype(&block)
        TYPES.values.compact.each(&block)
      end

      def newtype(name, options = {}, &definition)
        made = Bunraku::Subclass.make(name, parent: Type, under: Type, options: options)
        made.class_eval(&definition) if definition
        TYPES[made.name] = made
        Type.meta_def("new#{name}") { |*args| made.new(*args) } unless Type.respond_to?("new#{name}")
        made.ensurable if made.ensurable? && !made.validproperty?(:ensure)
        made.load_providers unless made.native?
        made
      end

      # Puppet has loaded its own types, and each that the code so much as refers to. So plugins name them by constant.
      def const_missing(constant)
        found = equal?(Type) && constant.to_s == constant.to_s.capitalize && known?(constant) && type(constant)
        found || super
      end

      private

      def find_type(name)
        return Bunraku::Native.define(name) if Bunraku::Native.core?(name)

        path = Bunraku::Plugins.find("puppet/type/#{name}")
        return TYPES[name.to_sym] = Bunraku::Native.define(name) unless path

        Bunraku::Plugins.autoload(path)
        TYPES[name.to_sym]
      rescue StandardError
        TYPES.delete(name.to_sym)
        raise
      end
    end
  end
end
