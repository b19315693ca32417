# frozen_string_literal: true

require 'bunraku/spec/layout'
require 'voxpupuli/test/facts'

RSpec.configure do |config|
  config.strict_variables = true
  config.facter_implementation = :rspec
  config.after(:suite) { RSpec::Puppet::Coverage.report! }
end
