# frozen_string_literal: true

require 'bunraku/spec/layout'
require 'puppetlabs_spec_helper/puppet_spec_helper'

def param_value(catalogue, type, title, name)
  catalogue.resource(type, title)[name]
end

# Checks that a file has some lines, in any order.
def verify_contents(catalogue, title, lines)
  expect(param_value(catalogue, 'file', title, :content).split("\n") & lines).to match_array(lines.uniq)
end

RSpec.configure do |config|
  config.module_path = [config.module_path, *ENV.fetch('MODULEPATH', nil)].join(File::PATH_SEPARATOR)
  config.strict_variables = ENV.fetch('STRICT_VARIABLES', nil) != 'no'
end
