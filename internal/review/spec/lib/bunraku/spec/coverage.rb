# frozen_string_literal: true

module RSpec
  module Puppet
    # The report of the resources that no matcher touched. The engine gathers them from all workers.
    module Coverage
      @filters = ['Stage[main]', 'Class[Settings]', 'Class[main]', 'Node[default]']
      @filters_regex = []

      class << self
        # The labels that are left out, and patterns for more.
        attr_reader :filters, :filters_regex

        def instance
          self
        end

        def add_filter(type, title)
          filters << ::Puppet::Resource.new(type, title).ref
        end

        def add_filter_regex(type, pattern)
          raise ArgumentError, 'pattern argument must be a Regexp' unless pattern.is_a?(Regexp)

          (@title_filters ||= []) << ["#{::Puppet::Resource.type_name(type)}[", pattern]
        end

        def results
          all = Bunraku::Spec.ask('coverage').reject { |label, _| filtered?(label) }
          untouched = all.reject { |_, touched| touched }.keys.sort
          counts = { total: all.size, touched: all.size - untouched.size, untouched: untouched.size }
          counts[:coverage] = format('%5.2f', all.empty? ? 100 : 100.0 * counts[:touched] / all.size)
          counts.merge(resources: all.transform_values { |touched| { touched: touched } }, text: text(counts, untouched))
        end

        # The minimum is checked by an example of its own, so that every format shows it.
        def report!(minimum = nil)
          report = results
          minimum ||= 0
          raise ArgumentError, "The coverage must be from 0 to 100, not #{minimum.inspect}" unless (0..100).cover?(minimum)

          group = RSpec.describe('Code coverage')
          group.example("must cover at least #{minimum}% of resources") { expect(report[:coverage].to_f).to be >= minimum }
          RSpec.world.non_example_failure = true if group.run(RSpec.configuration.reporter) == false
          RSpec.configuration.reporter.message("\n\nCoverage Report:\n\n#{report[:text]}")
        end

        private

        def filtered?(label)
          filters.include?(label) || filters_regex.any? { |pattern| pattern.match?(label) } ||
            @title_filters.to_a.any? { |start, pattern| label.start_with?(start) && pattern.match?(label[start.size..-2]) }
        end

        def text(counts, untouched)
          lines = ["Total resources:   #{counts[:total]}", "Touched resources: #{counts[:touched]}",
                   "Resource coverage: #{counts[:coverage]}%"]
          lines.push('', 'Untouched resources:', *untouched.map { |label| "  #{label}" }) if untouched.any?
          lines.join("\n")
        end
      end
    end
  end
end
