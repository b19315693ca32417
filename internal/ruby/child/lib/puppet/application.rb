# frozen_string_literal: true

module Puppet
  # The running command, which a plugin may ask to end, as before a reboot.
  class Application
    class << self
      # The resources that have not had their turn are skipped.
      def stop!
        Bunraku::Engine.call('run.halt')
        @stopped = true
      end

      def stop_requested?
        @stopped || false
      end
      alias interrupted? stop_requested?

      def restart_requested?
        false
      end

      def clear?
        !stop_requested?
      end
    end
  end
end
