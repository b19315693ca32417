# frozen_string_literal: true

require 'puppet/provider/exec'

# The two providers of exec, for modules' to inherit from.
Puppet::Type.type(:exec).provide(:posix, parent: Puppet::Provider::Exec) do
  has_feature :umask

  def checkexe(command)
    program = extractexe(command)
    places = absolute_path?(program) ? [program] : resource[:path].to_a.map { |dir| File.join(dir, program) }
    return if places.any? { |path| File.file?(path) && File.executable?(path) }

    shown = resource.parameter(:command).sensitive ? '[redacted]' : program
    raise ArgumentError, "'#{shown}' is not executable" if places.any? { |path| File.file?(path) }

    raise ArgumentError, "Could not find command '#{shown}'"
  end

  def run(*)
    resource[:umask] ? Puppet::Util.withumask(resource[:umask]) { super } : super
  end
end

Puppet::Type.type(:exec).provide(:shell, parent: :posix) do
  def run(command, *rest)
    super(['/bin/sh', '-c', command], *rest)
  end

  def validatecmd(_command)
    true
  end
end
