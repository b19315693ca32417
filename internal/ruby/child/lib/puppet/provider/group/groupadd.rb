# frozen_string_literal: true

# The parent of modules' group providers, which override the *cmd methods.
Puppet::Type.type(:group).parent_for_modules(:groupadd, nil) do
  commands add: 'groupadd', delete: 'groupdel', modify: 'groupmod'

  def self.instances
    Etc::Group.map { |entry| new(name: entry.name, ensure: :present) }
  end

  def exists?
    !entry.nil?
  end

  { gid: :gid, members: :mem }.each do |property, field|
    define_method(property) { entry ? entry[field] : :absent }
    define_method("#{property}=") { |wanted| set(property, wanted) }
  end

  def create
    change('create', addcmd)
    set(:members, resource[:members]) if resource[:members]
  end

  def delete
    change('delete', deletecmd)
  end

  def set(property, wanted)
    change("set #{property} on", modifycmd(property, wanted), "group[#{name}]")
  end

  def flag(property)
    "-#{property[0]}"
  end

  def addcmd
    gid = resource.should(:gid)
    [command(:add), *([flag(:gid), gid] if gid), *check_allow_dup, *('-r' if resource.system? && system_groups?), name]
  end

  def modifycmd(property, wanted)
    raise Bunraku::Unsupported, "a way for the group provider '#{self.class.name}' to set #{property}" unless property == :gid

    [command(:modify), flag(property), wanted, *check_allow_dup, name]
  end

  def deletecmd
    [command(:delete), name]
  end

  def check_allow_dup
    resource.allowdupe? ? ['-o'] : []
  end

  def members_to_s(members)
    members.is_a?(Array) ? members.join(',') : ''
  end

  def members_insync?(current, wanted)
    current.uniq.sort == resource.parameter(:members).actual_should(current, wanted)
  end

  private

  def entry
    raise Bunraku::Unsupported, "forcelocal for the group provider '#{self.class.name}'" if resource&.forcelocal?

    Etc.getgrnam(name)
  rescue ArgumentError
    nil
  end

  def change(action, line, subject = "group #{name}")
    execute(line, failonfail: true, combine: true, custom_environment: @custom_environment)
  rescue Puppet::ExecutionFailure => e
    raise Puppet::Error, "Could not #{action} #{subject}: #{e.message}"
  end
end
