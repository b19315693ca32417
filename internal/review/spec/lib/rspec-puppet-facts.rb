# frozen_string_literal: true

require 'bunraku/spec/recorded'

# on_supported_os: the facts of each system that metadata.json lists.
module RspecPuppetFacts
  def on_supported_os(options = {})
    RspecPuppetFacts.supported(options)
  end

  def add_custom_fact(name, value, options = {})
    RspecPuppetFacts.register_custom_fact(name, value, options)
  end

  class << self
    # Each caller gets its own copy, which it may change.
    def supported(options)
      options = { supported_os: options[:supported_os] || meta_supported_os,
                  hardware: Array(options[:hardwaremodels] || 'x86_64'),
                  facter: options[:facterversion] || RSpec.configuration.default_facter_version }
      key = [options.inspect, spec_facts_os_filter, RSpec.configuration.facterdb_string_keys]
      Marshal.load(cache[key] ||= Marshal.dump(gather(**options))) # rubocop:disable Security/MarshalLoad
    end

    def register_custom_fact(name, value, options)
      cache.clear
      custom_facts[name.to_s] = { value: value, options: options }
    end

    def custom_facts
      @custom_facts ||= {}
    end

    def spec_facts_os_filter
      ENV.fetch('SPEC_FACTS_OS', nil)
    end

    def metadata
      @metadata ||= JSON.parse(File.read('metadata.json', encoding: 'bom|utf-8'))
    end

    def meta_supported_os
      metadata['operatingsystem_support'] or raise 'on_supported_os needs operatingsystem_support in metadata.json'
    end

    def common_facts
      { puppetversion: Puppet.version, rubyversion: RUBY_VERSION, rubysitedir: RbConfig::CONFIG['sitelibdir'] }
    end

    def reset
      @custom_facts = @metadata = @cache = nil
    end

    private

    def cache
      @cache ||= {}
    end

    def gather(supported_os:, hardware:, facter:)
      found = wanted(supported_os).product(hardware).map { |(name, release), model| recorded(name, release, model, facter) }
      found.compact.select { |system| system.label.start_with?(spec_facts_os_filter.to_s) }.to_h do |system|
        Bunraku::Spec::Batches.systems[system.label] = true
        [system.label, completed(system)]
      end
    end

    # Each name and release. SPEC_FACTS_OS spares reading the others' files.
    def wanted(supported)
      filter = spec_facts_os_filter.to_s
      supported.flat_map do |entry|
        name = entry['operatingsystem'].sub(/\Awindows\z/i, 'windows')
        next [] unless "#{name.downcase}-".start_with?(filter) || filter.start_with?("#{name.downcase}-")

        Array(entry['operatingsystemrelease'] || [nil]).map { |release| [name, release&.to_s] }
      end
    end

    def recorded(name, release, hardware, facter)
      version = facter.split('.').first(2).map(&:to_i)
      system = Bunraku::Spec::Recorded.find(name, release, hardware, version)
      if system && ENV.fetch('SPEC_FACTS_STRICT', nil) == 'yes' && (system.facter_version || version).first(2) != version
        raise ArgumentError, "There are no facts of #{name} #{release} from Facter #{facter}, and SPEC_FACTS_STRICT is set"
      end

      warn_of_missing("#{name} #{release}".strip, facter) unless system
      system
    end

    def warn_of_missing(system, facter)
      return if (@missing ||= []).include?(system)

      @missing << system
      warn "Warning: #{system} is not tested, because there are no facts of it from Facter #{facter} or older"
    end

    def completed(system)
      facts = Marshal.load(Marshal.dump(system.facts)).merge(common_facts).transform_keys { |name| fact_key(name) }
      custom_facts.each do |name, fact|
        next unless applies?(fact[:options], system.label)

        value = fact[:value].respond_to?(:call) ? fact[:value].call(system.label, facts) : fact[:value]
        added = { fact_key(name) => value }
        fact[:options][:merge_facts] ? DeepMerge.deep_merge!(added, facts) : facts.merge!(added)
      end
      facts
    end

    def applies?(options, label)
      Array(options[:confine] || label).include?(label) && !Array(options[:exclude]).include?(label)
    end

    def fact_key(name)
      RSpec.configuration.facterdb_string_keys ? name.to_s : name.to_sym
    end
  end
end

RSpec.configure do |config|
  config.add_setting :default_facter_version, default: Facter.version
  config.add_setting :facterdb_string_keys, default: false
end
