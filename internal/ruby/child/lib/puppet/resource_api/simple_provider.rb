# frozen_string_literal: true

require 'puppet/resource_api'

module Puppet
  module ResourceApi
    # A provider whose subclass defines create, update and delete in place of set.
    class SimpleProvider
      def set(context, changes)
        raise 'SimpleProvider cannot be used with a Type that is not ensurable' unless context.type.ensurable?

        changes.each do |name, change|
          case change.values_at(:is, :should).map { |state| state ? state[:ensure].to_s : 'absent' }
          when %w[absent present] then context.creating(name) { create(context, name, change[:should]) }
          when %w[present absent] then context.deleting(name) { delete(context, name) }
          when %w[present present], ['present', ''] then context.updating(name) { update(context, name, change[:should]) }
          end
        end
      end

      def self.create_absent(namevar, title)
        (title.is_a?(Hash) ? title : { namevar => title }).merge(ensure: 'absent')
      end

      %i[create update delete].each do |method|
        define_method(method) { |*| raise "#{self.class} has not implemented `#{method}`" }
      end
    end
  end
end
