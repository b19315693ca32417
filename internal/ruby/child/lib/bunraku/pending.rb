# frozen_string_literal: true

module Bunraku
  # A resource whose Deferred values wait for its turn. Other resources' plugins
  # find an object in the place of each, which they may resolve.
  module Pending
    attr_writer :pending_names

    %i[[] value should].each do |reader|
      define_method(reader) do |name|
        next super(name) unless @pending_names.include?(name.to_s)

        Puppet::Pops::Evaluator::DeferredValue.new(-> { Pending.resolve(self, name) })
      end
    end

    def to_hash
      super.merge(@pending_names.to_h { |name| [name.to_sym, self[name]] })
    end

    # As in any declaration, the plugin gets a secret's content.
    def self.resolve(resource, name)
      value = Engine.call('run.resolve', resource.engine_id, name.to_s)
      value.is_a?(Puppet::Pops::Types::PSensitiveType::Sensitive) ? value.unwrap : value
    end
  end
end
