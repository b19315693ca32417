# frozen_string_literal: true

module Puppet
  class Provider
    # A program that a provider runs. The block of has_command is run in it.
    class Command
      attr_reader :name, :executable, :optional

      def initialize(name, executable, *rest)
        @name = name
        @executable = executable
        @options = rest.grep(Hash).first || { failonfail: true, combine: true, custom_environment: {} }
      end

      def is_optional
        @optional = true
      end

      def environment(settings)
        @options[:custom_environment].merge!(settings)
      end

      def execute(*args)
        path = Util.which(executable) or raise MissingCommand, "Command #{name} is missing"
        Util::Execution.execute([path, *args], @options)
      end
    end

    # The words that declare a provider's programs.
    module Commands
      def commands(programs)
        programs.each { |name, path| has_command(name, path) }
      end

      def optional_commands(programs)
        programs.each { |name, path| has_command(name, path) { is_optional } }
      end

      # Defines a method on the class and on instances, unless there is one.
      def has_command(name, path, &options)
        command = Command.new(name, path)
        command.instance_eval(&options) if options
        confine(exists: path, for_binary: true) unless command.optional
        (@commands ||= {})[name.to_sym] = path
        meta_def(name) { |*args| command.execute(*args) } unless singleton_class.method_defined?(name)
        define_method(name) { |*args| self.class.send(name, *args) } unless method_defined?(name)
      end

      def command(name)
        path = ancestors.map { |made| made.instance_variable_get(:@commands)&.[](name.to_sym) }.compact.first
        raise DevError, "No command #{name} defined for provider #{self.name}" unless path

        Util.which(path)
      end
    end
  end
end
