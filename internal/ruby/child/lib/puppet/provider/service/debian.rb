# frozen_string_literal: true

# The parent of modules' providers that build on Debian's init scripts.
Puppet::Type.type(:service).parent_for_modules(:debian, :init) do
  commands update_rc: '/usr/sbin/update-rc.d', invoke_rc: '/usr/sbin/invoke-rc.d', service: '/usr/sbin/service'

  def statuscmd
    [command(:service), resource[:name], 'status'] if resource[:hasstatus] == :true
  end

  def enabled?
    Bunraku::Engine.call('native.survey', :service, resource[:name], { provider: :debian }, [:enable]).first['enable'].to_s.to_sym
  end

  def enable
    update_rc('-f', resource[:name], 'remove')
    update_rc(resource[:name], 'defaults')
  end

  def disable
    update_rc(resource[:name], 'disable')
  end
end
