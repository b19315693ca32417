# frozen_string_literal: true

module Puppet
  module Util
    # The entry points of the log that take a level as data.
    class Log
      LEVELS = %i[debug info notice warning err alert emerg crit].freeze

      class << self
        def levels
          LEVELS.dup
        end

        def level
          Bunraku::Engine.config['level'].to_sym
        end

        def sendlevel?(wanted)
          LEVELS.index(wanted).to_i >= LEVELS.index(level)
        end

        def create(entry)
          source = entry[:source]
          source = source.respond_to?(:log_source) ? source.log_source : source&.to_s
          Bunraku::Engine.tell('log', entry[:level], entry[:message].to_s, source)
          nil
        end

        def first?(key)
          @seen ||= {}
          !@seen.key?(key) && (@seen[key] = true)
        end
      end
    end

    # A method for each log level. #log_source says who speaks: a name, or
    # [resource's number, attribute] for one of the engine's resources.
    module Logging
      Log::LEVELS.drop(1).each do |level|
        define_method(level) { |message| send_log(level, message.is_a?(Array) ? message.join(' ') : message) }
      end

      def debug(*message)
        return unless Log.sendlevel?(:debug)

        send_log(:debug, block_given? ? yield(*message) : message.join(' '))
      end

      def send_log(level, message)
        Log.create(level: level, message: message, source: self)
      end

      def log_source
        to_s
      end

      def log_exception(error, message = :default, options = {})
        message = Bunraku::Failure.explain(error) if message == :default
        message = [message, *error.backtrace].join("\n") if options[:trace] || Puppet[:trace]
        send_log(options[:level] || :err, message)
      end

      def log_and_raise(error, message)
        log_exception(error, message)
        raise error, "#{message}\n#{error}", error.backtrace
      end

      def deprecation_warning(message, key = nil)
        warn_once('deprecations', key || caller(1, 1).first, message)
      end

      def warn_once(kind, key, message, file = nil, line = nil)
        return if Puppet[:disable_warnings].to_a.include?(kind.to_s) || !Log.first?([kind, key])

        place = file == :default ? '' : Errors.error_location_with_space(file, line)
        warning("#{message}#{place}")
      end
    end

    # Messages that are logged once a run.
    module Warnings
      { debug_once: :debug, notice_once: :notice, warnonce: :warning }.each do |name, level|
        define_method(name) { |message| Puppet.send(level, message) if Log.first?([level, message]) }
      end
      extend self # rubocop:disable Style/ModuleFunction
    end
  end
end
