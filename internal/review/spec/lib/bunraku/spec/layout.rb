# frozen_string_literal: true

require 'rspec-puppet'

# A module's layout, as both of the usual helpers set it up.
RSpec.configure do |config|
  config.environmentpath = File.expand_path('spec')
  config.module_path = File.expand_path('spec/fixtures/modules')
end

$LOAD_PATH.concat(Dir['spec/fixtures/modules/*/spec/lib'].map { |folder| File.expand_path(folder) })
