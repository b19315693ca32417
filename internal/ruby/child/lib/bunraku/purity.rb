# frozen_string_literal: true

module Bunraku
  # Tells whether loading a type depended on anything but its Ruby files: other
  # files, commands, the environment, facts, settings or missing gems. Only the
  # schema of a type that did not may be cached.
  module Purity
    # The objects whose methods reach outside, and those methods that only work on text.
    OUTSIDE = %w[File IO Dir FileTest File::Stat Etc Process Random Socket Time Facter
                 Puppet::Settings Puppet::Util::Feature].freeze
    TEXT_ONLY = %i[join dirname basename extname split expand_path absolute_path realpath === name to_s
                   inherited const_missing hash add].freeze
    KERNEL = %i[` system spawn open test rand].freeze
    PROVIDER = %r{/lib/puppet/provider/}.freeze

    # Whether each file that was loaded under watch is pure.
    @pure = {}
    # The providers that add attributes to their type.
    @shaping = {}

    class << self
      def watch(&block)
        before = Plugins.loaded
        result = TracePoint.new(:call, :c_call, :raise) { |event| observe(event) }.enable(&block)
        (Plugins.loaded - before).each { |path| @pure[path] = @pure.fetch(path, true) }
        result
      end

      # A file that was loaded before the watch counts against the types of its own module.
      def cacheable?(files, type_file)
        own_lib = type_file.to_s[%r{\A.*/lib/}].to_s
        files.all? do |path|
          next true if path.match?(PROVIDER) && !@shaping[path]

          @pure.fetch(path) { !path.start_with?(own_lib) }
        end
      end

      private

      def observe(event)
        if event.event == :raise
          note(@pure, false) if event.raised_exception.is_a?(LoadError)
        elsif %i[newparam newproperty].include?(event.method_id)
          note(@shaping, true) if caller_locations.none? { |frame| frame.base_label == 'providify' }
        elsif reaches_outside?(event) && !event.path.start_with?("#{Library::PREFIX}bunraku/")
          note(@pure, false)
        end
      end

      def reaches_outside?(event)
        method = event.method_id
        return KERNEL.include?(method) if [Kernel, Kernel.singleton_class].include?(event.defined_class)
        return false if TEXT_ONLY.include?(method)

        ENV.equal?(event.self) || outside?(event)
      end

      def outside?(event)
        owner = event.defined_class
        return OUTSIDE.include?(Module.instance_method(:name).bind(event.self).call) if Module === event.self # rubocop:disable Style/CaseEquality

        [Puppet::Settings, Puppet::Util::Feature].include?(owner)
      end

      # Notes something of the innermost file that is being loaded, if that is a module's.
      def note(table, finding)
        frames = caller_locations.drop_while { |frame| !loading?(frame) }
        table[frames.first.path] = finding if frames.any? && Plugins.own?(frames.first.path)
      end

      def loading?(frame)
        frame.label == '<top (required)>' || frame.label == '<compiled>'
      end
    end
  end
end
