# Reads {Modulepath, Facts, Calls} as JSON, has Puppet evaluate each call, and
# prints a list of {Value} or {Error}.
require 'json'
require 'puppet'
require 'puppet_pal'
require 'timeout'
input = JSON.parse($stdin.read)
Puppet.initialize_settings
Puppet::Util::Log.close_all
results = Puppet::Pal.in_tmp_environment('production', modulepath: [input['Modulepath']], facts: input['Facts']) do |pal|
  pal.with_catalog_compiler do |compiler|
    Puppet[:strict] = :warning
    Puppet[:strict_variables] = false
    input['Calls'].map do |code|
      { Value: [Timeout.timeout(3) { compiler.evaluate_string(code) }].pack('m0') }
    rescue Timeout::Error # the pattern of is_email_address can take hours
      { Stalled: true }
    rescue StandardError, ScriptError => e
      { Error: e.message.dup.force_encoding('UTF-8').scrub }
    end
  end
end
puts JSON.generate(results)
