# frozen_string_literal: true

require 'bunraku/spec/matchers/parameter'

module Bunraku
  module Spec
    # contain_TYPE(title), with its parameters and relationships.
    class Contain < Matcher
      # Each has what the engine is asked, whether the resource is the first of the two, and its words.
      RELATIONS = {
        that_notifies: ['notifies', true, 'that notifies'], that_subscribes_to: ['notifies', false, 'that subscribes to'],
        that_requires: ['precedes', false, 'that requires'], that_comes_before: ['precedes', true, 'that comes before']
      }.freeze

      # These two are for RSpec's diff.
      attr_reader :expected, :actual

      def initialize(type, title)
        super()
        @type = type_name(type)
        @title = title
        @parameters = []
        @related = {}
      end

      def with(parameters = nil, *)
        expect_parameters(parameters.to_a, true)
      end

      def without(parameters = nil, *)
        expect_parameters(Array(parameters), false)
      end

      def only_with(parameters)
        @count = @count.to_i + parameters.compact.size
        with(parameters)
      end

      RELATIONS.each_key do |relation|
        define_method(relation) { |others| tap { (@related[relation] ||= []).concat(Array(others)) } }
      end

      def method_missing(name, value = nil, *)
        chain, parameter = /\A(with|without|only_with)_(.+)/.match(name)&.captures
        return super unless chain

        @count = @count.to_i + 1 if chain == 'only_with'
        expect_parameters([[parameter, value]], chain != 'without')
      end

      def respond_to_missing?(name, _private = false)
        name.match?(/\A(with|without|only_with)_/)
      end

      def matches?(subject)
        @catalog = catalog_of(subject)
        @resource = @catalog.touch(@type, @title)
        return false unless @resource

        @complaints = [*parameter_complaints, *relation_complaints]
        @complaints.empty?
      end

      def description
        relation = RELATIONS.keys.reverse.find { |name| @related.key?(name) }
        *most, last = relation ? @related[relation] : parameter_descriptions
        return "contain #{label}" unless last

        "contain #{label} #{relation ? RELATIONS[relation].last : 'with'} #{"#{most.join(', ')} and " if most.any?}#{last}"
      end

      def failure_message
        lead = "expected that the catalogue would contain #{label}"
        @resource ? "#{lead} #{@complaints.join(', and ')}" : "#{lead}, but #{@catalog.ask('instead', @type, @title.to_s)}"
      end

      def failure_message_when_negated
        place = " (#{@resource.file}:#{@resource.line})" if @resource.file
        "expected that the catalogue would not #{description}, but it does#{place}"
      end

      def diffable?
        !@actual.nil?
      end

      private

      def label
        "#{@type}[#{@title}]"
      end

      def expect_parameters(pairs, wanted)
        @parameters |= pairs.map { |name, value| Parameter.new(name.to_sym, value, wanted) }
        self
      end

      def parameter_descriptions
        [*("exactly #{@count} parameters" if @count), *@parameters.partition(&:wanted).flatten(1).map(&:description)]
      end

      # The namevar is left out unless the spec gives it a value.
      def present_parameters
        present = @resource.to_hash
        @resource.sensitive_parameters.each { |name| present[name] = RSpec::Puppet::Sensitive.new(present[name]) }
        namevar = @resource.namevars.first
        present.delete(namevar) if @parameters.none? { |parameter| parameter.wanted && parameter.name == namevar }
        present
      end

      def parameter_complaints
        return if @parameters.empty? && @count.nil?

        present = present_parameters
        unmet = @parameters.reject { |parameter| parameter.holds?(present[parameter.name]) }
        choose_diff(unmet, present)
        complaints = unmet.map { |parameter| "with #{parameter.complaint(present[parameter.name])}" }
        return complaints if @count.nil? || @count == present.size

        ["with exactly #{@count} parameters but it has #{present.size}: #{present.keys.join(', ')}", *complaints]
      end

      def choose_diff(unmet, present)
        texts = unmet.map { |parameter| [parameter.value, present[parameter.name]] }.select { |pair| pair.all?(String) }
        texts.select! { |pair| pair.any? { |text| text.chomp.include?("\n") } }
        @expected, @actual = texts.transpose.map { |side| side.join("\n\n") }
      end

      def relation_complaints
        @related.flat_map do |relation, others|
          how, first, words = RELATIONS[relation]
          unmet = others.map(&:to_s).reject do |other|
            @catalog.judge('related', how, *[@resource.ref, other].rotate(first ? 0 : 1))
          end
          unmet.map { |other| "#{words} #{other} but #{relation_instead(other)}" }
        end
      end

      def relation_instead(other)
        return "there is no #{other}" unless other.include?('[') && @catalog.resource(other)

        declared = @resource.to_hash.slice(:require, :before, :subscribe, :notify)
        return 'it declares no relationship' if declared.empty?

        "it has #{declared.map { |name, value| "#{name} => #{Array(value).join(', ')}" }.join('; ')}"
      end
    end
  end
end
