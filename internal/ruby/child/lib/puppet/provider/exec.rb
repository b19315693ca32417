# frozen_string_literal: true

require 'puppet/provider'

module Puppet
  class Provider
    # The parent of exec's providers, which define #checkexe.
    class Exec < Provider
      NOT_FOUND = 127

      def environment
        settings = Array(resource[:environment]).to_h { |setting| setting.split('=', 2) }
        resource[:path] ? { PATH: resource[:path].join(File::PATH_SEPARATOR) }.merge(settings) : settings
      end

      # Gives the output, and something that knows the exit status.
      def run(command, _check = false) # rubocop:disable Style/OptionalBooleanParameter
        checkexe(command)
        secret = resource.parameter(:command).sensitive
        output = Timeout.timeout(resource[:timeout], Timeout::Error) do
          execute(command, combine: true, cwd: resource[:cwd], uid: resource[:user], gid: resource[:group],
                           override_locale: false, custom_environment: environment, sensitive: secret)
        end
        raise ArgumentError, secret ? '[output redacted]' : output if output.exitstatus == NOT_FOUND

        [output, output]
      end

      def extractexe(command)
        command.is_a?(Array) ? command.first : command[/\A(["'])(.+?)\1/, 2] || command[/\A\S*/]
      end

      def validatecmd(command)
        return if resource[:path] || absolute_path?(extractexe(command))

        self.fail("'#{extractexe(command)}' is not qualified and no path was specified. " \
                  'Please qualify the command or specify a path.')
      end
    end
  end
end
