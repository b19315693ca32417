# frozen_string_literal: true

module Bunraku
  # Makes the classes behind newtype, newparam and provide.
  module Subclass
    # Plugins name these classes by their constants, such as
    # Puppet::Type::Cron::ProviderCrontab, even inside the defining block.
    # Options are handed to the class's setters, and ignored if it has none.
    def self.make(name, parent:, under:, prefix: '', options: {})
      made = Class.new(parent)
      made.instance_variable_set(:@name, name.to_s.downcase.to_sym)
      christen(made, under, prefix + name.to_s.capitalize)
      made.initvars if made.respond_to?(:initvars)
      options.to_h.each { |option, value| made.send("#{option}=", value) if made.respond_to?("#{option}=") }
      made
    end

    def self.christen(made, under, constant)
      return unless constant.match?(/\A[A-Z]\w*\z/)

      under.send(:remove_const, constant) if under.const_defined?(constant, false)
      under.const_set(constant, made)
    end
  end
end
