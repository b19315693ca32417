# frozen_string_literal: true

module Puppet
  module Util
    # Tries a block again after a failure, and waits about twice as long each time.
    module RetryAction
      # A plain `rescue` lets these pass, as in Puppet.
      class RetryException < Exception # rubocop:disable Lint/InheritException
        %i[NoBlockGiven NoRetriesGiven RetriesExceeded].each { |name| const_set(name, Class.new(self)) }
      end

      def self.retry_action(options = {})
        raise RetryException::NoBlockGiven unless block_given?

        retries = options[:retries] or raise RetryException::NoRetriesGiven
        (1..).each do |try|
          return yield
        rescue *options[:retry_exceptions] || StandardError => e
          raise RetryException::RetriesExceeded, "#{retries} exceeded", e.backtrace if try > retries

          Puppet.info("Caught exception #{e.class}:#{e.message} retrying")
          sleep(((2**try) - 1) / 10.0)
        end
      end
    end
  end
end
