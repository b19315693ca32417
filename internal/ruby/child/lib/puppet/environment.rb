# frozen_string_literal: true

module Puppet
  # A module of the one environment that this process serves.
  class Module
    attr_reader :name, :path

    def self.all
      @all ||= Bunraku::Engine.config['modules'].map { |name, path| new(name, path) }
    end

    def self.find(name, _environment = nil)
      all.find { |candidate| candidate.name == name.to_s }
    end

    def initialize(name, path)
      @name = name
      @path = path
    end

    { file: 'files', template: 'templates' }.each do |kind, folder|
      define_method(kind) { |name| File.join(path, folder, name.to_s).then { |full| full if File.exist?(full) } }
    end

    def plugin_directory
      File.join(path, 'lib')
    end

    def plugins?
      File.directory?(plugin_directory)
    end

    def metadata
      @metadata ||= File.join(path, 'metadata.json').then { |full| File.exist?(full) ? Util::Json.load_file(full) : {} }
    end

    %w[version author summary license source].each { |field| define_method(field) { metadata[field] } }

    def dependencies
      metadata['dependencies']&.map { |needed| needed.merge('name' => needed['name'].tr('-', '/')) }
    end

    def forge_name
      metadata['name']&.tr('-', '/')
    end
  end

  class Node
    # That environment.
    class Environment
      def name
        Bunraku::Engine.config['environment'].to_sym
      end
      alias to_sym name

      def to_s
        name.to_s
      end

      def modulepath
        Bunraku::Engine.config['modulepath']
      end
      alias full_modulepath modulepath

      def modules
        Puppet::Module.all
      end

      def module(name)
        Puppet::Module.find(name)
      end

      def each_plugin_directory(&block)
        modules.select(&:plugins?).map(&:plugin_directory).each(&block)
      end
    end

    # The facts of the node that this process serves, whatever name is asked for.
    Facts = Struct.new(:name, :values) do # rubocop:disable Lint/StructNewOverride
      def self.indirection
        self
      end

      def self.find(name, _options = {})
        new(name, Facter.to_hash)
      end
    end

    # Finds that environment by its name, and no other.
    class Environments
      def get(name)
        Environment.new.then { |own| own if own.to_s == name.to_s }
      end
    end
  end

  module Parser
    # Finds "module/name" under a module's files or templates.
    module Files
      %i[file template].each do |kind|
        define_singleton_method("find_#{kind}") do |name, _environment = nil|
          next (name if File.exist?(name)) if Util.absolute_path?(name)

          owner, rest = name.split('/', 2)
          Puppet::Module.find(owner)&.send(kind, rest) if rest
        end
      end
    end
  end
end
