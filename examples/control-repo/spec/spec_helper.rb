require 'rspec-puppet'

RSpec.configure do |c|
  c.module_path = 'site-modules:modules:../control-repo-upstream'
  c.strict_variables = true
end
