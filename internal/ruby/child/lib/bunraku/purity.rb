# frozen_string_literal: true

module Bunraku
  # Tells whether loading a type depended on anything but its Ruby files and facts:
  # other files, commands, the environment, settings or missing gems. Only the
  # schema of a type that did not may be cached.
  module Purity
    # The objects whose methods reach outside, and those methods that only work on text.
    OUTSIDE = %w[File IO Dir FileTest File::Stat Etc Process Random Socket Time
                 Puppet::Settings Puppet::Util::Feature].freeze
    TEXT_ONLY = %i[join dirname basename extname split expand_path absolute_path realpath === name to_s
                   inherited const_missing hash add].freeze
    KERNEL = %i[` system spawn open test rand].freeze
    # The steps of Facter.value, which end in a question to the engine or in a plugin's own fact.
    FACT_STEPS = %i[value top visible].freeze
    PROVIDER = %r{/lib/puppet/provider/}.freeze

    # Whether each file that was loaded under watch is pure.
    @pure = {}
    # The providers that add attributes to their type.
    @shaping = {}
    # The names of the facts that each file read.
    @facts = {}
    # The provider that was loading when a file reached outside.
    @loaded_for = {}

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
        shapers(files, type_file).all? { |path| @pure.fetch(path) { !path.start_with?(own_lib) } }
      end

      def facts(files, type_file)
        shapers(files, type_file).flat_map { |path| @facts.fetch(path, []) }.uniq
      end

      private

      # Leaves out the providers that add no attribute, and the helpers that only they use.
      def shapers(files, type_file)
        rest = files.reject { |path| plain_provider?(path) }
        helpers = rest.reject { |path| File.identical?(path, type_file.to_s) }
        rest - helpers.select { |path| plain_provider?(@loaded_for[path]) && !named?(path, rest) }
      end

      def plain_provider?(path)
        PROVIDER.match?(path) && !@shaping[path]
      end

      # Requiring a file that is already loaded leaves no trace, so the text must tell.
      def named?(helper, files)
        folder, name = helper.delete_suffix('.rb').split('/').last(2).map { |part| Regexp.escape(part) }
        mention = %r{(?:['":]|[.\}'"]/|#{folder}/)#{name}(?:\.rb)?['")]}
        (files - [helper]).any? { |path| File.read(path, encoding: 'UTF-8').scrub.match?(mention) }
      end

      def observe(event)
        if event.event == :raise
          note_impure if event.raised_exception.is_a?(LoadError)
        elsif %i[newparam newproperty].include?(event.method_id)
          note_shaping
        elsif Facter.equal?(event.self) && event.event == :call
          observe_facter(event)
        elsif reaches_outside?(event) && !plumbing?(event)
          note_impure
        end
      end

      def observe_facter(event)
        return if (TEXT_ONLY + FACT_STEPS).include?(event.method_id)
        return note_impure unless event.method_id == :core_value

        (@facts[loading_file] ||= []) << event.binding.local_variable_get(:name).to_s.downcase
      end

      # Whether the call is our own, or a step in loading one of Ruby's libraries.
      def plumbing?(event)
        return true if event.path.start_with?("#{Library::PREFIX}bunraku/")

        caller_locations.take_while { |frame| !loading?(frame) }.any? { |frame| frame.base_label == 'require' }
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

        [Puppet::Settings, Puppet::Util::Feature, Facter::Util::Fact].include?(owner)
      end

      def note_shaping
        @shaping[loading_file] = true if caller_locations.none? { |frame| frame.base_label == 'providify' }
      end

      def note_impure
        path = loading_file or return
        @pure[path] = false
        @loaded_for[path] = caller_locations.find { |frame| loading?(frame) && PROVIDER.match?(frame.path) }&.path
      end

      # The innermost file that is being loaded, if that is a module's.
      def loading_file
        path = caller_locations.find { |frame| loading?(frame) }&.path
        path if path && Plugins.own?(path)
      end

      def loading?(frame)
        frame.label == '<top (required)>' || frame.label == '<compiled>'
      end
    end
  end
end
