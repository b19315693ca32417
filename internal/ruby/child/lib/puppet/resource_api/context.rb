# frozen_string_literal: true

module Puppet
  module ResourceApi
    # What a provider logs through, and tells of failure with.
    class BaseContext
      attr_reader :type

      def initialize(type)
        @type = type
      end

      %i[debug info notice warning err].each do |level|
        define_method(level) do |*titles, message|
          Puppet.send(level, "#{titles.empty? ? @subject || type.name : label(titles)}: #{message}")
        end
      end

      %i[creating updating deleting].each do |verb|
        define_method(verb) do |titles, message: verb.to_s.capitalize, &work|
          timed(titles, message, :notice, 'Finished', &work)
        end
      end

      %i[created updated deleted].each do |verb|
        define_method(verb) { |titles, message: verb.to_s.capitalize| notice("#{message}: #{titles}") }
      end

      def failing(titles, message: 'Failing', &work)
        timed(titles, message, :warning, 'Finished failing', &work)
      end

      def processing(title, _current, _wanted, message: 'Processing', &work)
        timed(title, message, :notice, "Finished processing #{title}", &work)
      end

      def processed(title, current, wanted)
        notice("Processed #{title} from #{current} to #{wanted}")
      end

      def attribute_changed(title, attribute, current, wanted, message: nil)
        from, to = [current, wanted].map { |value| value.nil? || value.is_a?(Numeric) ? value.inspect : "'#{value}'" }
        notice(["#{title}: attribute '#{attribute}' changed from #{from} to #{to}", message].compact.join(': '))
      end

      def failed(titles, message: 'Updating has failed')
        err(titles, message)
      end

      def log_exception(error, message: 'Error encountered', trace: false)
        err(["#{message}: #{Bunraku::Failure.explain(error)}", *(error.backtrace if trace || Puppet[:trace])].join("\n"))
      end

      def failed?
        @failed
      end

      def reset_failed
        @failed = false
      end

      def feature_support?(feature)
        type.feature?(feature)
      end

      private

      def label(titles)
        "#{type.name}[#{[titles].flatten.compact.join(', ')}]"
      end

      def timed(titles, message, level, outcome)
        start = Time.now
        @subject = "#{label(titles)}: #{message}"
        debug('Start')
        yield
        send(level, "#{outcome} in #{since(start)} seconds")
      rescue StandardError => e
        log_exception(e, message: "Failed after #{since(start)} seconds")
        @failed = true
      ensure
        @subject = nil
      end

      def since(start)
        (Time.now - start).then { |seconds| format(seconds < 1 ? '%.6f' : '%.2f', seconds) }
      end
    end

    PuppetContext = BaseContext
  end
end
