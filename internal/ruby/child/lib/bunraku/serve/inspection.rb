# frozen_string_literal: true

require 'puppet/type'

module Bunraku
  module Serve
    # What a check asks about a resource, away from the resource's node.
    module Inspection
      # Each of these begins the judging of another attribute, or of the whole.
      STEPS = %i[[]= set_default validate_resource].freeze
      LOADERS = /\b(?:require|require_relative|load|autoload)\z/.freeze
      FILE_READS = /\A(?:open|read|binread|readlines|foreach|l?stat|ftype|size|realpath|readlink|[acm]time|popen|\w+\?)\z/.freeze
      # The methods whose answers depend on the machine, by the name of what has them.
      PROBES = {
        'File' => FILE_READS, 'IO' => FILE_READS, 'FileTest' => //, 'Dir' => //, 'Etc' => //, 'ENV' => //,
        'Process' => /id\z|spawn/, 'Socket' => /\Aget|list/, 'IPSocket' => /getaddress/, 'Addrinfo' => //,
        'TCPSocket' => //, 'UDPSocket' => //
      }.freeze
      ANYWHERE = %i[` system spawn execute which].freeze

      class << self
        # Declares the resource again, and watches the step that fails.
        def refused_for_this_machine(id)
          looked = false
          trace = TracePoint.new(:call, :c_call) do |point|
            looked = false if STEPS.include?(point.method_id) && point.self.is_a?(Puppet::Type)
            looked ||= probe?(point) && by_plugin?
          end
          trace.enable { RunCatalog[id] }
          false
        rescue LoadError
          true # The node may have the gem.
        rescue StandardError
          looked
        end

        private

        def probe?(point)
          return true if ANYWHERE.include?(point.method_id)

          owner = point.self
          name = ENV.equal?(owner) ? 'ENV' : (owner.name if Module === owner && point.event == :c_call) # rubocop:disable Style/CaseEquality
          PROBES[name]&.match?(point.method_id) && !%i[fnmatch? absolute_path? === ==].include?(point.method_id)
        end

        # Loading a library reads files too, but not to judge a value.
        def by_plugin?
          frame = caller_locations.find { |one| Plugins.own?(one.path) || one.label.match?(LOADERS) }
          !frame.nil? && !frame.label.match?(LOADERS)
        end
      end
    end
  end
end
