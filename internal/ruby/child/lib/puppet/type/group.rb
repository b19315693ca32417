# frozen_string_literal: true

require 'puppet/type'

# The group type, for the providers that modules add to it.
Puppet::Type.newtype(:group) do
  [Bunraku::Native::Kind, Bunraku::Native::Host].each { |part| extend part }
  %i[manages_members manages_aix_lam system_groups manages_local_users_and_groups].each { |name| feature name, '' }

  ensurable do
    newvalue(:present) { provider.create }
    newvalue(:absent) { provider.delete }
    defaultto :present
  end

  newproperty(:gid) { munge { |given| given.to_s.match?(/\A-?\d+\z/) ? given.to_i : self.fail("Invalid GID #{given}") } }

  newproperty(:members, array_matching: :all, required_features: :manages_members) do
    def insync?(current)
      provider.respond_to?(:members_insync?) ? provider.members_insync?(current, @should) : super
    end

    def actual_should(current, wanted)
      (resource[:auth_membership] ? names(wanted) : names(current) + names(wanted)).uniq.sort
    end

    def is_to_s(current)
      provider.respond_to?(:members_to_s) ? provider.members_to_s(names(current)) : super
    end

    def should_to_s(wanted)
      is_to_s(actual_should(retrieve, wanted))
    end

    def change_to_s(from, to)
      super(from == :absent ? from : names(from).join(','), actual_should(from, to).join(','))
    end

    def names(members)
      members.is_a?(String) ? members.split(',') : Array(members) - [:absent]
    end
  end

  newparam(:name)
  providify
  %i[auth_membership allowdupe system].each { |name| newparam(name, boolean: true, parent: Puppet::Parameter::Boolean) }
  newparam(:forcelocal, boolean: true, parent: Puppet::Parameter::Boolean, required_features: :manages_local_users_and_groups)
  add_engine_attributes
end

Puppet::Type.type(:group).add_engine_providers { |made| made.include(Bunraku::Native::Account) }
