# frozen_string_literal: true

module Bunraku
  module Spec
    # Divides the examples among workers. Those of a file stay together and in order, since they may
    # share Ruby objects, except that the group of each system from on_supported_os is a batch of its own.
    class Batches
      class << self
        # The names that on_supported_os has given out.
        def systems
          @systems ||= {}
        end
      end

      # The group at the top of each batch, in the order of the report.
      attr_reader :roots

      def initialize(groups)
        @roots = []
        @root_of = {}.compare_by_identity
        @system = Regexp.union(Batches.systems.keys)
        groups.each { |group| divide(group, group, true) }
        used = @root_of.select { |group, _| group.filtered_examples.any? }.invert
        @roots.select! { |root| used.key?(root) }
      end

      def holds?(root, group)
        @root_of[group].equal?(root)
      end

      # Whether a group must be entered to run a batch.
      def leads_to?(root, group)
        holds?(root, group) || root < group
      end

      private

      def divide(group, root, divisible)
        root = group if divisible && @system.match?(group.description)
        @roots << group if root.equal?(group)
        @root_of[group] = root
        divisible &&= !@system.match?(group.description) && !context_hooks?(group)
        group.children.each { |child| divide(child, root, divisible) }
      end

      # Two workers must not both run a before(:context), which may write files.
      def context_hooks?(group)
        %i[before after].any? { |position| group.hooks.send(:all_hooks_for, position, :context).any? }
      end
    end
  end
end
