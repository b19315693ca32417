# frozen_string_literal: true

# Prints, as JSON, the uses of the modules in a folder that an installed Puppet has.

require 'json'
require 'puppet'
require 'facter'
require_relative 'uses'

Puppet.initialize_settings
%i[file package service exec user group].each { |name| Puppet::Type.type(name) }
all = Uses.list(ARGV.first)
# Files come first, since they define constants.
puts JSON.generate(all.sort_by { |use, _| use.start_with?('require') ? 0 : 1 }.select { |use, _| Uses.present?(use) }.to_h)
