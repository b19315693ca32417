# frozen_string_literal: true

# The two providers that modules' service providers inherit from. They run the
# commands that the resource declares, or that a subclass's *cmd methods give.
Puppet::Type.type(:service).provide(:service) do
  def self.instances
    []
  end

  def service_execute(action, command, failonfail = true, squelch = false, combine = true) # rubocop:disable Style/OptionalBooleanParameter
    execute(command, failonfail: failonfail, override_locale: false, squelch: squelch, combine: combine)
  rescue Puppet::ExecutionFailure => e
    resource.fail(Puppet::Error, "Could not #{action} #{resource.ref}: #{e.message}", e)
  end

  def service_command(action, failonfail = true) # rubocop:disable Style/OptionalBooleanParameter
    service_execute(action, resource[action] ? [resource[action]] : [send("#{action}cmd")].flatten, failonfail)
  end

  def texecute(*args)
    service_execute(*args)
    nil
  end

  def ucommand(*args)
    service_command(*args)
    nil
  end
end

Puppet::Type.type(:service).provide(:base, parent: :service) do
  %i[statuscmd stopcmd restartcmd].each { |hook| define_method(hook) { nil } }

  def startcmd
    resource[:binary] or raise Puppet::Error, 'Services must specify a start command or a binary'
  end

  def status
    running = command?(:status) ? service_command(:status, false).exitstatus&.zero? : getpid
    running ? :running : :stopped
  end

  def start
    service_command(:start)
  end

  def stop
    command?(:stop) ? service_command(:stop) : getpid&.then { |pid| Process.kill('TERM', pid.to_i) }
  end

  def restart
    return service_command(:restart) if command?(:restart)

    stop
    start
  end

  def getpid
    pattern = Regexp.new(resource[:pattern])
    execute(%w[ps -ef]).scrub.lines.drop(1).grep(pattern).first&.split&.at(1)
  end

  private

  def command?(action)
    resource[action] || send("#{action}cmd")
  end
end
