# frozen_string_literal: true

require 'puppet/type'

# The service type, for the providers that modules add to it.
Puppet::Type.newtype(:service) do
  [Bunraku::Native::Kind, Bunraku::Native::Host].each { |part| extend part }

  { refreshable: %i[restart], enableable: %i[disable enable enabled?], maskable: %i[mask],
    delayed_startable: %i[delayed_start], manual_startable: %i[manual_start] }.each do |name, methods|
    feature name, '', methods: methods
  end
  %i[controllable flaggable configurable_timeout manages_logon_credentials].each { |name| feature name, '' }

  newproperty(:ensure) do
    newvalue(:stopped, event: :service_stopped) { provider.stop }
    newvalue(:running, event: :service_started, invalidate_refreshes: true) { provider.start }
    aliasvalue(:false, :stopped)
    aliasvalue(:true, :running)

    def retrieve
      provider.status
    end

    # The harness skips the other properties once this one has changed.
    def sync
      super
      enable = resource.property(:enable)
      enable.sync if enable && !enable.safe_insync?(enable.retrieve)
    end
  end

  newproperty(:enable, required_features: :enableable) do
    newvalue(:true, event: :service_enabled) { provider.enable }
    newvalue(:false, event: :service_disabled) { provider.disable }
    newvalue(:mask, event: :service_disabled, required_features: :maskable) { provider.mask }
    newvalue(:manual, event: :service_manual_start, required_features: :manual_startable) { provider.manual_start }
    newvalue(:delayed, event: :service_delayed_start, required_features: :delayed_startable) { provider.delayed_start }

    def retrieve
      provider.enabled?
    end

    def insync?(current)
      provider.respond_to?(:enabled_insync?) ? provider.enabled_insync?(current) : super
    end
  end

  newproperty(:flags, required_features: :flaggable)
  newproperty(:logonaccount, required_features: :manages_logon_credentials)

  %i[name binary restart start status stop manifest].each { |name| newparam(name) }
  newparam(:hasrestart) { newvalues(:true, :false) }
  newparam(:hasstatus) do
    newvalues(:true, :false)
    defaultto :true
  end
  newparam(:path) do
    munge { |given| [given].flatten.flat_map { |list| list.split(File::PATH_SEPARATOR) } }
    defaultto { provider.class.defpath if provider.class.respond_to?(:defpath) }
  end
  newparam(:pattern) { defaultto { resource[:binary] || resource[:name] } }
  newparam(:control) { defaultto { "#{resource.name.tr('.', '_').upcase}_START" if provider&.controllable? } }
  newparam(:logonpassword, required_features: :manages_logon_credentials) { sensitive true }
  newparam(:timeout, required_features: :configurable_timeout) do
    munge { |given| Integer(given) }
    defaultto { provider.respond_to?(:default_timeout) ? provider.default_timeout : 10 }
  end

  def self.needs_ensure_retrieved
    false
  end

  def refresh
    provider.status == :running ? provider.restart : debug('Skipping restart; service is not running')
  end
end

require 'puppet/provider/service/base'

through_the_engine = Module.new do
  { start: %i[ensure running], stop: %i[ensure stopped], enable: [:enable, true], disable: [:enable, false],
    mask: %i[enable mask] }.each { |method, change| define_method(method) { bring(*change) } }

  def status
    current(:ensure).to_sym
  end

  def enabled?
    current(:enable).to_s.to_sym
  end

  def restart
    ask('refresh', {})
  end
end

Puppet::Type.type(:service).add_engine_providers do |made|
  made.include(through_the_engine).inner_steps(%i[startcmd stopcmd restartcmd statuscmd initscript])
end
