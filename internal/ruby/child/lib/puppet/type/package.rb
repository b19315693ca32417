# frozen_string_literal: true

require 'puppet/type'

# The package type, for the providers that modules add to it.
Puppet::Type.newtype(:package) do
  [Bunraku::Native::Kind, Bunraku::Native::Host].each { |part| extend part }

  { reinstallable: %i[reinstall], installable: %i[install], uninstallable: %i[uninstall], upgradeable: %i[update latest],
    purgeable: %i[purge], holdable: %i[hold unhold], disableable: %i[disable],
    package_settings: %i[package_settings_insync? package_settings package_settings=] }.each do |name, methods|
    feature name, '', methods: methods
  end
  %i[versionable version_ranges install_only install_options uninstall_options supports_flavors virtual_packages
     targetable].each { |name| feature name, '' }

  ensurable do
    attr_accessor :latest

    newvalue(:present, event: :package_installed) { provider.install }
    newvalue(:absent, event: :package_removed) { provider.uninstall }
    newvalue(:purged, event: :package_purged, required_features: :purgeable) { provider.purge }
    newvalue(:disabled, required_features: :disableable) { provider.disable }
    newvalue(:latest, required_features: :upgradeable) { attempt('Could not update') { provider.update } }
    newvalue(/./, required_features: :versionable) { attempt('Could not update') { provider.install } }
    aliasvalue(:installed, :present)
    defaultto :installed

    def retrieve
      provider.properties[:ensure]
    end

    def insync?(current)
      @should.any? { |wanted| satisfies?(wanted, current) }
    end

    def should_to_s(wanted = @should)
      super(@latest || wanted)
    end

    def change_to_s(from, to)
      if to == :purged
        'purged'
      else
        super(from == :purged ? :absent : from, to)
      end
    end

    private

    def satisfies?(wanted, current)
      gone = %i[absent purged].include?(current)
      case wanted
      when :present then !gone && current != :disabled
      when :absent then gone
      when :latest then !gone && newest?(current)
      else Array(current).include?(wanted) || (wanted != :purged && provider.respond_to?(:insync?) && provider.insync?(current))
      end
    end

    def newest?(current)
      @latest ||= attempt('Could not get latest version') { provider.latest }
      current == :present || Array(current).include?(@latest)
    end

    def attempt(failure)
      yield
    rescue StandardError => e
      self.fail(Puppet::Error, "#{failure}: #{Bunraku::Failure.explain(e).delete_prefix("#{failure}: ")}", e)
    end
  end

  newproperty(:package_settings, required_features: :package_settings) do
    validate { |given| provider.package_settings_validate(given) if provider.respond_to?(:package_settings_validate) }
    munge { |given| provider.respond_to?(:package_settings_munge) ? provider.package_settings_munge(given) : given }

    def insync?(current)
      provider.package_settings_insync?(should, current)
    end

    %i[is_to_s should_to_s change_to_s].each do |method|
      define_method(method) do |*values|
        hook = "package_settings_#{method}"
        provider.respond_to?(hook) ? provider.send(hook, *[should, *values].last(2)) : super(*values)
      end
    end
  end

  newproperty(:flavor, required_features: :supports_flavors)

  newproperty(:mark, required_features: :holdable) do
    newvalue(:hold) { provider.hold }
    newvalue(:none) { provider.unhold }

    def retrieve
      provider.properties[:mark]
    end
  end

  newparam(:name)
  providify
  newparam(:command, required_features: :targetable) { defaultto :default }
  newparam(:source) { validate { |given| provider.validate_source(given) if provider.respond_to?(:validate_source) } }
  %i[instance status adminfile responsefile category platform root vendor description].each { |name| newparam(name) }
  { configfiles: %i[keep replace], reinstall_on_refresh: %i[false true] }.each do |name, words|
    newparam(name) do
      newvalues(*words)
      defaultto words.first
    end
  end
  newparam(:allowcdrom) { newvalues(:true, :false) }
  newparam(:enable_only, parent: Puppet::Parameter::Boolean)
  newparam(:install_only, parent: Puppet::Parameter::Boolean, required_features: :install_only)
  %i[install_options uninstall_options].each do |name|
    newparam(name, parent: Puppet::Parameter::PackageOptions, required_features: name)
  end
  newparam(:allow_virtual, boolean: true, parent: Puppet::Parameter::Boolean, required_features: :virtual_packages) do
    defaultto { !provider.class.respond_to?(:defaultto_allow_virtual) || provider.class.defaultto_allow_virtual }
  end

  autorequire(:file) { [self[:responsefile], self[:adminfile], (self[:source] if absolute_path?(self[:source]))] }

  validate do
    next unless self[:mark] && %i[absent purged].include?(self[:ensure])

    raise ArgumentError, 'You cannot use "mark" property while "ensure" is one of ["absent", "purged"]'
  end

  def uniqueness_key
    [self[:command], self[:name], self[:provider]]
  end

  def present?(current)
    !%i[absent purged].include?(current[:ensure])
  end

  def refresh
    wanted = self[:reinstall_on_refresh] == :true && present?(ensure: self[:ensure])
    provider.reinstall if wanted && provider.reinstallable?
  end
end

require 'bunraku/native/package'
Puppet::Type.type(:package).add_engine_providers(Puppet::Provider::Package) { |made| made.include(Bunraku::Native::Package) }
