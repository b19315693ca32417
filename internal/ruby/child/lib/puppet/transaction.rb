# frozen_string_literal: true

module Bunraku
  # A part of a report, made from its data. Each field is an instance variable,
  # so YAML writes it under its class's name as Puppet does.
  module Reported
    def self.included(made)
      made.meta_def(:fields) do |*names|
        attr_accessor(*names)

        define_method(:to_data_hash) { @data }
        define_method(:encode_with) { |coder| names.each { |name| coder[name.to_s] = send(name) } }
        define_method(:take) { |data| names.each { |name| instance_variable_set("@#{name}", data[name.to_s]) } }
      end
    end

    def initialize(data)
      take(@data = data)
      @time &&= Time.iso8601(@time)
    end

    def to_json(*args)
      to_data_hash.to_json(*args)
    end
  end
end

module Puppet
  module Util
    # One line of a report's log.
    class Log
      include Bunraku::Reported
      include Tagging
      fields :level, :message, :source, :tags, :time, :file, :line

      def initialize(data)
        super
        @level = level.to_sym
      end

      def to_s
        message
      end

      def to_report
        "#{time} #{source} (#{level}): #{message}"
      end
    end

    # One group of a report's numbers, each a name, a label and a value.
    class Metric
      include Bunraku::Reported
      fields :name, :label, :values

      def [](wanted)
        values.assoc(wanted)&.last || 0
      end
    end
  end

  class Resource
    # What became of one resource.
    class Status
      include Bunraku::Reported
      include Util::Tagging
      fields :title, :file, :line, :resource, :resource_type, :provider_used, :containment_path, :evaluation_time, :tags,
             :time, :failed, :failed_to_restart, :changed, :out_of_sync, :skipped, :change_count, :out_of_sync_count,
             :events, :corrective_change
      %i[failed failed_to_restart changed out_of_sync skipped].each { |flag| alias_method "#{flag}?", flag }

      def initialize(data)
        super
        @events = events.map { |event| Transaction::Event.new(event) }
      end
    end
  end

  # A run, of which plugins see only the report.
  class Transaction
    # One change, or attempt at one.
    class Event
      include Bunraku::Reported
      fields :audited, :property, :previous_value, :desired_value, :historical_value, :message, :name, :status, :time,
             :redacted, :corrective_change

      def initialize(data)
        super
        @name = name&.to_sym
      end

      def to_s
        message
      end
    end

    # `self` in a report processor.
    class Report
      include Bunraku::Reported
      fields :host, :time, :configuration_version, :transaction_uuid, :report_format, :puppet_version, :status,
             :transaction_completed, :noop, :noop_pending, :environment, :logs, :metrics, :resource_statuses,
             :corrective_change, :catalog_uuid, :code_id, :job_id, :server_used, :cached_catalog_status
      alias name host
      alias master_used server_used

      def initialize(data)
        super
        @logs = logs.to_a.map { |entry| Util::Log.new(entry) }
        @metrics = metrics.to_h.transform_values { |metric| Util::Metric.new(metric) }
        @resource_statuses = resource_statuses.transform_values { |one| Resource::Status.new(one) }
      end

      def exit_status
        failed = metrics['resources'].then { |counts| counts['failed'] + counts['failed_to_restart'] }
        (metrics['changes']['total'].positive? ? 2 : 0) | (failed.positive? ? 4 : 0)
      end

      def raw_summary
        numbers = metrics.transform_values do |metric|
          { 'total' => 0 }.merge(metric.values.to_h do |key, _, count|
                                   [key, count]
                                 end)
        end
        (numbers['time'] ||= {})['last_run'] = Time.now.to_i
        { 'version' => { 'config' => configuration_version, 'puppet' => puppet_version } }.merge(numbers)
      end

      def summary
        raw_summary.sort.map do |group, numbers|
          rows = numbers.sort_by { |key, _| [key == 'total' ? 1 : 0, key] }.reject { |_, value| value.eql?(0) }
          rows.map! do |key, value|
            "   #{"#{key.capitalize.tr('_', ' ')}:".rjust(15)} #{value.is_a?(Float) ? format('%.2f', value) : value}\n"
          end
          "#{group.capitalize}:\n#{rows.join}"
        end.join
      end
    end
  end
end
