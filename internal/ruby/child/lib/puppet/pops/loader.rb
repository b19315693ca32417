# frozen_string_literal: true

module Puppet
  module Pops
    module Loader
      # Finds functions and types. The engine does, so one loader stands for all of Puppet's.
      class Loader
        # A function in any language.
        Function = Struct.new(:name) do
          def call(scope, *args, &block)
            scope.call_function(name, args, &block)
          end
        end

        def load(kind, name)
          case kind
          when :function then Function.new(name.to_s) if Parser::Scope.top.function?(name.to_s)
          when :type then load_type(name.to_s)
          else raise Bunraku::Unsupported, "a loader for #{kind.inspect}"
          end
        end

        private

        def load_type(name)
          type = Types::TypeParser.new.parse(Puppet::Resource.type_name(name))
          type unless type.name == 'TypeReference'
        end
      end
    end

    # The loaders of a compile.
    class Loaders
      def self.loaders
        new
      end

      def self.find_loader(_module_name)
        Loader::Loader.new
      end

      %i[private_environment_loader public_environment_loader puppet_system_loader static_loader
         find_loader private_loader_for_module public_loader_for_module].each do |name|
        define_method(name) { |*| Loader::Loader.new }
      end
    end
  end
end
