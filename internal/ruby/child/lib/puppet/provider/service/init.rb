# frozen_string_literal: true

# The parent of modules' providers that run init scripts.
Puppet::Type.type(:service).parent_for_modules(:init, :base) do
  def self.defpath
    '/etc/init.d'
  end

  def self.instances
    get_services(defpath)
  end

  def self.get_services(folders, excluded = [])
    scripts = Array(folders).flat_map { |folder| Dir.glob("#{folder}/*").sort }
    scripts.select { |path| File.file?(path) && File.executable?(path) && !excluded.include?(File.basename(path)) }
           .map { |path| new(name: File.basename(path), path: File.dirname(path), hasstatus: true) }
  end

  def paths
    resource[:path].select { |folder| File.directory?(folder) }
  end

  def search(name)
    [name, "#{name}.sh"].product(paths).map { |file, folder| File.join(folder, file) }.find { |path| File.exist?(path) } or
      raise Puppet::Error, "Could not find init script for '#{name}'"
  end

  def initscript
    @initscript ||= search(resource[:name])
  end

  %i[start stop].each { |action| define_method("#{action}cmd") { [initscript, action] } }
  %i[restart status].each { |action| define_method("#{action}cmd") { [initscript, action] if resource["has#{action}"] == :true } }
end
