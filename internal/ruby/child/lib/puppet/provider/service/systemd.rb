# frozen_string_literal: true

# The parent of modules' providers that build on systemd.
Puppet::Type.type(:service).parent_for_modules(:systemd, :base) do
  commands systemctl: 'systemctl'

  def self.instances
    units = systemctl('list-unit-files', '--type', 'service', '--full', '--all', '--no-pager').lines.map(&:split)
    units.select { |_, state| %w[enabled disabled masked indirect bad static].include?(state) }.map { |unit, _| new(name: unit) }
  end

  { stop: 'stop', restart: 'restart', status: 'is-active' }.each do |action, verb|
    define_method("#{action}cmd") { on_unit(verb) }
  end

  def startcmd
    unmask
    on_unit('start')
  end

  %i[start restart].each do |action|
    define_method(action) do
      daemon_reload?
      super()
    end
  end

  def daemon_reload?
    systemctl('daemon-reload') if execute(on_unit('show', '--property=NeedDaemonReload'), failonfail: false).include?('=yes')
  end

  def exist?
    execute(on_unit('cat'), failonfail: false).exitstatus.eql?(0)
  end

  def cached_enabled?
    @cached_enabled ||= execute(on_unit('is-enabled'), failonfail: false)
                        .then { |output| { output: output.chomp, exitcode: output.exitstatus } }
  end

  def enabled?
    state, status = cached_enabled?.values_at(:output, :exitcode)
    return :mask if state == 'masked' && resource[:enable] == :mask

    status.eql?(0) && state != 'indirect' ? :true : :false
  end

  # A static or indirect unit can be neither enabled nor disabled.
  def enabled_insync?(current)
    state = cached_enabled?[:output]
    current == resource[:enable] || state == 'indirect' || (state == 'static' && resource[:enable] != :mask)
  end

  def systemctl_change_enable(verb)
    @cached_enabled = nil
    systemctl(verb, '--', resource[:name])
  rescue Puppet::ExecutionFailure => e
    raise Puppet::Error, "Could not #{verb} #{name}: #{e.message}"
  end

  %i[disable unmask].each { |verb| define_method(verb) { systemctl_change_enable(verb) } }

  def enable
    unmask
    systemctl_change_enable(:enable)
  end

  def mask
    disable if exist?
    systemctl_change_enable(:mask)
  end

  private

  def on_unit(*words)
    [command(:systemctl), *words, '--', resource[:name]]
  end
end
