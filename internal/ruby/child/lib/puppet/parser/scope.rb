# frozen_string_literal: true

module Puppet
  module Parser
    # The scope that a function or template was called from, and `self` in a
    # function of the older API. The engine holds the variables.
    class Scope
      include Util::Errors
      include Util::Logging

      # The class, define or node that a scope belongs to.
      Source = Struct.new(:name, :type, :module_name)
      # The name of no type, which has only the defaults that all have.
      EVERY_TYPE = 'Any'

      class << self
        def calling
          new(Bunraku::Engine.depth, false)
        end

        def top
          new(nil, true)
        end
      end

      # The depth picks one of the engine's calls in progress; nil is the innermost.
      def initialize(depth, top)
        @address = [depth, top]
        @defaults = Hash.new { |all, type| all[type] = {} }
      end

      # Runs a function. One that gives the scope a lookupdefaults of its own,
      # as noop() does, means what that adds for resources of every type.
      def serving
        Bunraku::Changes.reporting { yield(self) }.tap do
          next unless singleton_methods.include?(:lookupdefaults)

          added = lookupdefaults(EVERY_TYPE)
          raise Bunraku::Unsupported, 'a way to override lookupdefaults for only some types' if added.empty?

          added.each { |name, default| ask('blanket', name, default.value) }
        end
      end

      def lookupvar(name, _options = {})
        raise ParseError, "Scope variable name #{name.inspect} is a #{name.class}, not a string" unless name.is_a?(String)

        value = Bunraku::Variables.share(name, ask('lookup', name))
        Bunraku::Changes.watch(value) { ask('mutate', name, value) }
      end
      alias [] lookupvar

      def exist?(name)
        ask('exist', name)
      end
      alias bound? exist?

      def include?(name)
        !variable_or_nil(name).nil?
      end

      def setvar(name, value, _options = {})
        ask('set', name, value)
        Bunraku::Variables.share(name, value, fresh: false)
      end
      alias []= setvar

      def to_hash(_recursive = nil)
        ask('variables').compact
      end

      def facts
        lookupvar('facts')
      end

      # A file may define more functions of the older API than the one that it is named for.
      def call_function(name, args, &block)
        return send("function_#{name}", Functions.arguments([*args])) if Functions.extra?(name) && !function?(name.to_s)

        Bunraku::Wire.lending { Bunraku::Blocks.lend(block) { |lent| ask('call', name.to_s, [*args], lent) } }
      end

      def function?(name)
        ask('function', name)
      end

      def is_topscope?
        ask('container') == %w[Class main]
      end

      def parent
        raise Bunraku::Unsupported, 'Puppet::Parser::Scope#parent'
      end

      def find_global_scope
        Scope.top
      end

      def environment
        Node::Environment.new
      end

      def compiler
        Compiler.new(self)
      end

      def catalog
        Catalog.new(self)
      end

      def findresource(*reference)
        catalog.resource(*reference)
      end

      def resource
        findresource(*ask('container'))
      end

      def lookupdefaults(type)
        ask('defaults', type).to_h { |name, value| [name.to_sym, Resource::Param.new(name: name.to_sym, value: value)] }
      end

      def tags
        ask('tags')
      end

      def source
        type, title = ask('container')
        kind = { 'Class' => :hostclass, 'Node' => :node }.fetch(type, :definition)
        name = (kind == :definition ? type : title).downcase
        Source.new(name == 'main' ? '' : name, kind, variable_or_nil('module_name'))
      end

      def parent_module_name
        variable_or_nil('caller_module_name')
      end

      def to_s
        "Scope(#{ask('container').then { |type, title| "#{type}[#{title == 'main' ? 'Main' : title}]" }})"
      end
      alias inspect to_s

      def ask(question, *args)
        Bunraku::Engine.call("scope.#{question}", *@address, *args)
      end

      # function_NAME([arguments]) calls any function.
      def method_missing(method, *args, &block)
        name = method.to_s[/\Afunction_(.+)/, 1]
        return super unless name && Functions.function(name)
        return send(method, *args) if Functions.legacy?(name)

        call_function(name, Functions.listed(args.first), &block)
      end

      def respond_to_missing?(method, _private = false)
        method.to_s.start_with?('function_') && function?(method.to_s.delete_prefix('function_'))
      end

      private

      def variable_or_nil(name)
        lookupvar(name) if exist?(name)
      end
    end

    # In Puppet, a resource of the catalog being compiled.
    class Resource
      # A resource default.
      Param = Struct.new(:name, :value, :source, :file, :line, keyword_init: true)

      # Such a resource has its title among its attributes, whose names are taken as they are.
      module Reading
        def [](name)
          name.to_sym == :title ? title : parameters[name.to_sym]
        end
      end
    end

    # The catalog being compiled. Its resources are copies, and read-only.
    class Catalog
      def initialize(scope)
        @scope = scope
      end

      def resource(type, title = nil)
        @scope.ask('resource', *Puppet::Resource.type_and_title(type, title))&.then { |entry| copy(entry) }
      end

      def resources
        @scope.ask('resources').map { |entry| copy(entry) }
      end
      alias vertices resources

      def remove_resource(*)
        raise Bunraku::Unsupported, 'a way to remove a resource from a function (Catalog#remove_resource)'
      end

      def classes
        @scope.ask('classes')
      end

      def tags
        @scope.ask('all_tags')
      end

      def name
        Puppet[:certname]
      end

      def environment
        @scope.environment.to_s
      end

      private

      def copy(entry)
        entry['parameters'].transform_values! { |value| Functions.plain(value) { |other| other } }
        Puppet::Resource.from_engine(entry).extend(Resource::Reading).tap { |resource| resource.parameters.freeze }
      end
    end

    # The compile, for the little that functions ask of it.
    class Compiler
      def initialize(scope)
        @scope = scope
      end

      %i[environment catalog findresource].each { |name| define_method(name) { |*args| @scope.send(name, *args) } }

      def loaders
        Pops::Loaders.new
      end

      def topscope
        Scope.top
      end

      def resources
        catalog.resources
      end
    end
  end
end
