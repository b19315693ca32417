# frozen_string_literal: true

module Puppet
  # Modules' report processors. Each is a module whose #process runs in the report.
  module Reports
    @processors = {}

    class << self
      def register_report(name, _options = {}, &definition)
        made = ::Module.new
        made.singleton_class.attr_accessor(:doc, :useyaml)
        made.singleton_class.alias_method(:desc, :doc=)
        made.define_method(:report_name) { name.to_sym }
        made.module_eval(&definition)
        @processors[name.to_sym] = made
      end

      def report(name)
        path = Bunraku::Plugins.find("puppet/reports/#{name}")
        Bunraku::Plugins.autoload(path) if path
        @processors[name.to_sym]
      end
    end
  end
end
