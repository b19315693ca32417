# frozen_string_literal: true

require 'puppet/type'

# The exec type, for the providers that modules add to it.
Puppet::Type.newtype(:exec) do
  [Bunraku::Native::Kind, Bunraku::Native::Host].each { |part| extend part }
  @isomorphic = false
  feature :umask, ''

  newproperty(:returns, array_matching: :all) do
    munge(&:to_s)
    defaultto '0'

    def retrieve
      resource.due? ? :notrun : should
    end

    def sync
      resource.run_command
    end

    def event_name
      :executed_command
    end

    def change_to_s(_from, _to)
      'executed successfully'
    end
  end

  newparam(:command, namevar: true)
  providify
  newparam(:path) { munge { |given| [given].flatten.flat_map { |list| list.split(File::PATH_SEPARATOR) } } }
  newparam(:cwd, parent: Puppet::Parameter::Path)
  newparam(:creates, parent: Puppet::Parameter::Path) { accept_arrays }
  newparam(:refreshonly) { newvalues(:true, :false) }
  newparam(:umask, required_features: :umask) { munge { |given| Integer(given, 8) } }
  newparam(:refresh) { validate { |given| provider.validatecmd(given) } }
  %i[unless onlyif].each do |name|
    newparam(name) do
      validate do |given|
        [given].flatten(1).each do |one|
          provider.validatecmd(one)
        end
      end
    end
  end
  newparam(:logoutput) do
    newvalues(:true, :false, :on_failure)
    defaultto :on_failure
  end
  { timeout: [:Float, 300], tries: [:Integer, 1], try_sleep: [:Float, 0] }.each do |name, (number, default)|
    newparam(name) do
      munge { |given| [send(number, [given].flatten.first), name == :tries ? 1 : 0].max }
      defaultto default
    end
  end
  add_engine_attributes

  validate { provider.validatecmd(self[:command]) }

  autorequire(:user) { self[:user] unless self[:user].to_s.match?(/\A\d*\z/) }
  autorequire(:file) do
    commands = [self[:command], *self[:onlyif], *self[:unless]].map { |one| Array(one).first }
    [self[:cwd], *commands.flat_map { |line| line.scan(%r{^(/\S+)|^"([^"]+)"}).flatten }].compact
  end

  def due?(refreshing: false)
    return false if self[:refreshonly] == :true && !refreshing
    return false if Array(self[:creates]).any? { |path| File.exist?(path) }

    { unless: false, onlyif: true }.all? { |name, success| Array(self[name]).all? { |guard| allows?(name, guard, success) } }
  end

  def run_command
    output, status = attempts
    failed = !accepted?(status)
    log_output(output) if self[:logoutput] == :true || (failed && self[:logoutput] == :on_failure)
    return unless failed

    shown = secret? ? '[command redacted]' : "'#{self[:command]}'"
    self.fail("#{shown} returned #{status.exitstatus} instead of one of [#{self[:returns].join(',')}]")
  end

  def refresh
    return unless due?(refreshing: true)

    self[:refresh] ? provider.run(self[:refresh]) : run_command
  end

  protected

  def set_sensitive_parameters(names) # rubocop:disable Naming/AccessorMethodName
    commands = %i[command unless onlyif refresh]
    commands.each { |name| parameter(name)&.sensitive = true } if (names & commands).any?
    super(names - commands)
  end

  private

  def secret?
    parameter(:command).sensitive
  end

  def accepted?(status)
    self[:returns].include?(status.exitstatus.to_s)
  end

  def allows?(name, guard, success)
    provider.run(guard, true).last.exitstatus.eql?(0) == success
  rescue Timeout::Error
    parameter(name).err("Check #{secret? ? '[redacted]' : guard.inspect} exceeded timeout")
    false
  end

  def attempts
    (1..self[:tries]).each do |try|
      result = provider.run(self[:command])
      return result if try == self[:tries] || accepted?(result.last)

      sleep(self[:try_sleep])
    end
  rescue Timeout::Error
    self.fail('Command exceeded timeout')
  end

  def log_output(output)
    (secret? ? '[output redacted]' : output.to_s).each_line(chomp: true) { |line| property(:returns).log(line) }
  end
end

require 'puppet/provider/exec/posix'
Puppet::Type.type(:exec).add_engine_providers(&:itself)
