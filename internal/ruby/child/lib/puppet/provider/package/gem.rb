# frozen_string_literal: true

# The parent of modules' providers for the gems of another Ruby. They name its
# program as the command gemcmd, or override any of the class methods.
Puppet::Type.type(:package).parent_for_modules(:gem, Puppet::Provider::Package::Targetable) do
  optional_commands gemcmd: 'gem'

  class << self
    def provider_command
      command(:gemcmd)
    end

    def execute_gem_command(program, arguments, environment = {})
      validate_command(program)
      execute([program, arguments], failonfail: true, combine: true,
                                    custom_environment: ENV.slice('HOME').merge(environment))
    end

    def instances(program = nil)
      program ||= provider_command
      program ? gemlist(command: program, local: true).map { |found| new(found.merge(command: program)) } : []
    end

    def gemlist(options)
      arguments = ['list', options[:local] ? '--local' : '--remote', *(['--source', options[:source]] if options[:source])]
      arguments << "\\A#{options[:justme]}\\z" if options[:justme]
      found = execute_gem_command(options[:command], arguments).lines.map { |line| gemsplit(line) }.compact
      options[:justme] ? found.first : found
    rescue Puppet::ExecutionFailure => e
      raise Puppet::Error, "Could not list gems: #{e.message}"
    end

    def gemsplit(line)
      line.match(/\A(\S+)\s+\((.+)\)/) do |found|
        { name: found[1], ensure: found[2].split(',').map { |entry| entry.sub('default:', '').split.first }, provider: name }
      end
    end
  end

  def query
    self.class.gemlist(command: resource_or_provider_command, justme: resource[:name], local: true)
  end

  def latest
    found = self.class.gemlist({ command: resource_or_provider_command, justme: resource[:name],
                                 source: resource[:source] }.compact)
    found ? found[:ensure].first : self.fail("no source has the gem #{resource[:name]}")
  end

  def insync?(current)
    wanted = Gem::Requirement.new(requirements)
    (Array(current) - [:absent]).any? { |version| wanted.satisfied_by?(Gem::Version.new(version)) }
  rescue ArgumentError
    false
  end

  def install(useversion = true) # rubocop:disable Style/OptionalBooleanParameter
    version = ['-v', requirements.join(', ')] if useversion && resource[:ensure].is_a?(String)
    change('install', *install_options, *version, '--no-document', *origin)
  end

  def update
    install(false)
  end

  def uninstall
    change('uninstall', '--executables', '--all', resource[:name], *uninstall_options)
  end

  %i[install_options uninstall_options].each { |name| define_method(name) { join_options(resource[name]) } }

  private

  def requirements
    resource[:ensure].to_s.scan(/[<>=!~]*\s*[^\s,<>=!~]+/).map(&:strip)
  end

  def origin
    case (source = resource[:source])
    when nil then [resource[:name]]
    when /\Apuppet:/ then self.fail('puppet:// URLs are not supported as gem sources')
    when /\Afile:/i then [URI(source).path]
    when /\A\w+:/ then ['--source', source, resource[:name]]
    else [source]
    end
  end

  # The program can fail and still exit with 0.
  def change(action, *arguments)
    output = self.class.execute_gem_command(resource_or_provider_command, [action, *arguments])
    self.fail("Could not #{action}: #{output.chomp}") if output.include?('ERROR')
  end
end
