# frozen_string_literal: true

require 'puppet/transaction'

module Bunraku
  module Serve
    # Modules' report processors.
    module Reports
      def self.process(name, json)
        processor = Puppet::Reports.report(name) or raise Puppet::Error, "its file did not register the report '#{name}'"
        Puppet::Transaction::Report.new(JSON.parse(json)).extend(processor).process
        nil
      end
    end
  end
end
