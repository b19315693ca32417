# frozen_string_literal: true

require 'puppet/provider'
require 'puppet/util/filetype'
require 'puppet/util/fileparsing'
require 'puppet/provider/parsedfile/targets'

module Puppet
  class Provider
    # The parent of providers whose resources are lines of a file. An
    # instance's @property_hash is its line's record.
    class ParsedFile < Provider
      extend Util::FileParsing
      extend ParsedFileTargets

      def self.resource_type=(type)
        super
        mk_resource_methods
      end

      # An attribute that is no field of the line reads as it was declared.
      def self.mk_resource_methods
        (resource_type.validproperties + resource_type.parameters).each do |attribute|
          define_method(attribute) do
            @property_hash[attribute] || (if self.class.valid_attr?(self.class.name,
                                                                    attribute)
                                            :absent
                                          else
                                            @resource&.should(attribute)
                                          end)
          end
          define_method("#{attribute}=") do |value|
            mark_target_modified
            @property_hash[attribute] = value
          end
        end
      end

      attr_accessor :property_hash

      def initialize(subject)
        super
        return unless @property_hash.empty?

        @property_hash = self.class.record?(resource[:name]) || { record_type: self.class.name, ensure: :absent }
      end

      def record_type
        @property_hash[:record_type]
      end

      def exists?
        ![nil, :absent].include?(@property_hash[:ensure])
      end

      def create
        @resource.class.validproperties.each do |property|
          @property_hash[property] = @resource.should(property) if @resource.should(property)
        end
        mark_target_modified
      end

      def destroy
        self.ensure = :absent
      end

      def prefetch
        self.class.prefetch(@resource[:name] => @resource)
      end

      def flush
        unless @property_hash[:target]
          self.class.modified(@property_hash[:target] =
                                @resource.should(:target) || self.class.default_target)
        end
        @resource.class.key_attributes.each { |key| @property_hash[key] ||= @resource[key] }
        self.class.flush(@property_hash)
      end

      private

      def mark_target_modified
        ([@resource&.should(:target), @property_hash[:target]].compact - [:absent]).each { |path| self.class.modified(path) }
      end
    end
  end
end
