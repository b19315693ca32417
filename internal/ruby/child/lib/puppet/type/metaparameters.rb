# frozen_string_literal: true

module Puppet
  class Type
    # The attributes that every type has. The engine acts on them; they are
    # here for plugins to read, and to pass on to resources that they generate.
    module Metaparameters
      CLASSES = {} # rubocop:disable Style/MutableConstant

      def self.add(name, &definition)
        made = CLASSES[name] = Bunraku::Subclass.make(name, parent: Parameter, under: self)
        made.metaparam = true
        made.class_eval(&definition) if definition
      end

      add(:noop) { munge { |given| resource.noop = given.to_s == 'true' } }
      add(:schedule)
      add(:audit) do
        munge do |names|
          names = names.to_s == 'all' ? resource.class.validproperties : Array(names).map(&:to_sym)
          names.each { |one| resource.newattr(one) if resource.class.validproperty?(one) }
        end
      end
      add(:loglevel) do
        munge { |level| level.to_s == 'verbose' ? :info : level.to_sym }
        defaultto :notice
      end
      add(:alias) { munge { |names| [names].flatten } }
      add(:tag) { munge { |names| [names].flatten.tap { |all| resource.tag(all) } } }
      Definition::RELATIONS.each do |kind|
        add(kind) { munge { |given| [given].flatten.compact.map { |one| one.is_a?(Resource) ? one : Resource.new(one.to_s) } } }
      end
      add(:stage)

      def metaparams
        CLASSES.keys
      end

      def eachmetaparam(&block)
        metaparams.each(&block)
      end

      def metaparamclass(name)
        CLASSES[name&.to_sym]
      end

      def metaparam?(name)
        CLASSES.key?(name.to_sym)
      end
    end
  end
end
