# frozen_string_literal: true

# What Ruby 3.2 removed and modules still use. Puppet 7's packages bring a Ruby
# that has it all, and Puppet 8 itself puts back `exists?`.
[File, Dir].each do |owner|
  owner.singleton_class.alias_method(:exists?, :exist?) unless owner.respond_to?(:exists?)
end

%i[Fixnum Bignum].each do |name|
  Object.const_set(name, Integer) unless Object.const_defined?(name)
end

Kernel.define_method(:=~) { |_pattern| nil } unless Kernel.method_defined?(:=~)

%i[taint untaint].each do |name|
  Kernel.define_method(name) { self } unless Kernel.method_defined?(name)
end
