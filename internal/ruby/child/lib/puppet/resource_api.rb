# frozen_string_literal: true

require 'puppet/type'

module Puppet
  # The Resource API: a type is a hash, and its provider has get and set.
  module ResourceApi
    %w[type_definition context attributes resource simple_provider].each { |part| require "puppet/resource_api/#{part}" }

    module_function

    def register_type(hash)
      definition = TypeDefinition.new(hash)
      Provider.const_set(definition.class_name, ::Module.new) unless Provider.const_defined?(definition.class_name, false)
      Type.newtype(definition.name.to_sym) do
        extend ResourceType
        include Resource
        build(definition)
      end
    end

    def load_provider(name)
      definition = Type.type(name).type_definition
      Provider.const_get(definition.class_name, false).const_get(definition.class_name, false)
    rescue NameError
      raise DevError, "provider class Puppet::Provider::#{definition.class_name}::#{definition.class_name} " \
                      "not found in puppet/provider/#{name}/#{name}"
    end

    # Reports what the setting `strict` governs.
    def questionable(message, error = DevError)
      raise error, message if Puppet[:strict] == :error

      Puppet.send(Puppet[:strict] == :off ? :debug : :warning, message)
    end
  end
end
