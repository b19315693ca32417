# frozen_string_literal: true

module Puppet
  class Property
    # Whether the resource exists.
    class Ensure < Property
      @name = :ensure

      def self.defaultvalues
        newvalue(:present) { able_to(:create).create }
        newvalue(:absent) { able_to(:destroy).destroy }
        defaultto { :present if @resource.managed? }
      end

      defaultto { :present if @resource.managed? }

      def retrieve
        judge = able_to(:exists?)
        raise DevError, "No ability to determine if #{@resource.class.name} exists" unless judge.respond_to?(:exists?)

        judge.exists? ? :present : :absent
      end

      def change_to_s(from, to)
        return 'created' if from.nil? || from == :absent

        to == :absent ? 'removed' : "#{name} changed #{is_to_s(from)} to #{should_to_s(to)}"
      end

      private

      def able_to(method)
        provider.respond_to?(method) ? provider : @resource
      end
    end

    # Takes true, false, yes and no, and gives true or false.
    class Boolean < Property
      def unsafe_munge(given)
        Coercion.boolean(given)
      end
    end

    # Members in any order: at least those declared or, if the parameter that
    # #membership names is :inclusive, exactly those.
    class List < Property
      def membership
        :membership
      end

      def delimiter
        ','
      end

      def inclusive?
        @resource[membership] == :inclusive
      end

      def should
        dearrayify(inclusive? ? @should : add_should_with_current(@should, retrieve)) if @should
      end

      def retrieve
        current = provider&.send(name) || :absent
        current.is_a?(String) ? current.split(delimiter) : current
      end

      def insync?(current)
        !current || prepare_is_for_comparison(current) == should
      end

      def is_to_s(current)
        current == :absent ? super : current.join(delimiter)
      end

      def prepare_is_for_comparison(current)
        dearrayify(current == :absent ? [] : current)
      end

      def add_should_with_current(wanted, current)
        wanted | (current.is_a?(Array) ? current : [])
      end

      def dearrayify(members)
        members.sort.join(delimiter)
      end
    end

    # A List whose order counts.
    class OrderedList < List
      def dearrayify(members)
        members.join(delimiter)
      end
    end

    # Pairs, declared as a hash or as "key=value" strings.
    class KeyValue < Property
      class << self
        attr_accessor :log_only_changed_or_new_keys
      end

      def membership
        :key_value_membership
      end

      def separator
        '='
      end

      def delimiter
        ';'
      end

      def inclusive?
        @resource[membership] == :inclusive
      end

      def unsafe_validate(given)
        return if given.is_a?(Hash)
        unless given.is_a?(String)
          raise ArgumentError, "The #{name} property must be specified as a hash or an array of key/value pairs (strings)!"
        end
        raise ArgumentError, "Key/value pairs must be separated by '#{separator}'" unless given.include?(separator)
      end

      def unsafe_munge(given)
        given.is_a?(Hash) ? given.to_h { |key, value| [key.to_s.strip.to_sym, value.to_s] } : given
      end

      def should
        return unless @should

        current = process_current_hash(retrieve)
        current.merge(hashify_should).tap do |wanted|
          @changed_or_new_keys ||= (wanted.to_a - current.to_a).map(&:first)
        end
      end

      def retrieve
        provider&.send(name) || :absent
      end

      def insync?(current)
        !current || current == should
      end

      def is_to_s(pairs)
        hash_to_key_value_s(pairs)
      end
      alias should_to_s is_to_s

      def hash_to_key_value_s(pairs)
        pairs = pairs.slice(*@changed_or_new_keys) if self.class.log_only_changed_or_new_keys
        pairs.map { |pair| pair.join(separator) }.join(delimiter)
      end

      def hashify_should
        return @should.first if @should.first.is_a?(Hash)

        @should.to_h { |text| text.split(separator).then { |key, value| [key.strip.to_sym, value] } }
      end

      def process_current_hash(current)
        return {} if current == :absent

        inclusive? ? current.transform_values { nil } : current
      end
    end
  end
end
