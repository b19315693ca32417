# frozen_string_literal: true

require 'puppet/type'

# The user type, for the providers that modules add to it.
Puppet::Type.newtype(:user) do
  [Bunraku::Native::Kind, Bunraku::Native::Host].each { |part| extend part }
  %i[allows_duplicates manages_homedir manages_passwords manages_password_age manages_password_salt manages_solaris_rbac
     manages_roles manages_expiry system_users manages_aix_lam manages_local_users_and_groups manages_shell
     manages_loginclass].each { |name| feature name, '' }
  number = proc { |given| given.to_s.match?(/\A-?\d+\z/) ? given.to_i : given }

  ensurable do
    newvalue(:present, event: :user_created) { provider.create }
    newvalue(:absent, event: :user_removed) { provider.delete }
  end

  newproperty(:home)
  newproperty(:uid) { munge(&number) }

  newproperty(:gid) do
    munge(&number)

    def insync?(current)
      @should.any? { |group| Puppet::Util.gid(group) == current }
    end

    def sync
      found = @should.map { |group| Puppet::Util.gid(group) }.compact.first
      provider.gid = found || self.fail("Could not find group(s) #{@should.join(',')}")
    end
  end

  newproperty(:comment)
  newproperty(:shell, required_features: :manages_shell)
  newproperty(:password, required_features: :manages_passwords) { sensitive true }
  %i[password_min_age password_max_age password_warn_days].each do |name|
    newproperty(name, required_features: :manages_password_age) { munge(&number) }
  end
  newproperty(:groups, parent: Puppet::Property::List) do
    def change_to_s(from, to)
      super(from, to.split(','))
    end

    def insync?(current)
      provider.respond_to?(:groups_insync?) ? provider.groups_insync?(current, @should) : super
    end
  end
  newproperty(:expiry, required_features: :manages_expiry) { newvalues(:absent, /\A\d{4}-\d{2}-\d{2}\z/) }

  newparam(:name)
  providify
  newparam(:membership) do
    newvalues(:inclusive, :minimum)
    defaultto :minimum
  end
  %i[system allowdupe managehome].each { |name| newparam(name, boolean: true, parent: Puppet::Parameter::Boolean) }
  newparam(:forcelocal, boolean: true, parent: Puppet::Parameter::Boolean, required_features: :manages_local_users_and_groups)
  add_engine_attributes

  validate do
    next if [nil, false, 'false', []].include?(self[:purge_ssh_keys]) || !self.class.added_provider?(self[:provider])

    raise Bunraku::Unsupported, "purge_ssh_keys for the user provider '#{self[:provider]}'"
  end

  autorequire(:group) do
    primary = property(:gid)&.shouldorig.to_a.map(&:to_s)
    numbered = primary.grep(/\A\d+\z/).any? ? catalog.resources.grep(Puppet::Type.type(:group)) : []
    primary + numbered.select { |group| primary.include?(group.should(:gid).to_s) } + property(:groups)&.shouldorig.to_a
  end
end

Puppet::Type.type(:user).add_engine_providers do |made|
  made.include(Bunraku::Native::Account)
  made.optional_commands add: 'useradd', modify: 'usermod'
  made.inner_steps %i[addcmd modifycmd deletecmd passcmd add_properties check_allow_dup check_manage_home check_system_users
                      check_valid_shell add modify]
end
