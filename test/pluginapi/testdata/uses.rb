# frozen_string_literal: true

require 'ripper'

# Lists what modules' Ruby uses of Puppet and Facter, and says which of that the
# process has. It is loaded both beside Puppet and in bunraku's child.
#
#   require NAME     a file of Puppet's or Facter's
#   Puppet::A::B     a constant
#   Puppet::A.name   a method of one
#   scope#name       a method that is called on any object, and that this kind of object has
module Uses
  OURS = /\A(?:Puppet|Facter|SemanticPuppet|Hiera|PSON)(?:::|\z)/.freeze
  FILES = %r{\A(?:puppet|facter|hiera|semantic_puppet)(?:/|\z)}.freeze

  # What plugins get as `self` or are handed, by the name that the list gives it.
  KINDS = {
    'scope' => -> { Puppet::Parser::Scope }, 'compiler' => -> { Puppet::Parser::Compiler },
    'function' => -> { Puppet::Functions::InternalFunction }, 'Function' => -> { Puppet::Functions::InternalFunction.singleton_class },
    'resource' => -> { Puppet::Type }, 'Type' => -> { Puppet::Type.singleton_class }, 'declaration' => -> { Puppet::Resource },
    'provider' => -> { Puppet::Provider }, 'Provider' => -> { Puppet::Provider.singleton_class },
    'property' => -> { Puppet::Property }, 'Property' => -> { Puppet::Property.singleton_class },
    'ParsedFile' => -> { require('puppet/provider/parsedfile').then { Puppet::Provider::ParsedFile.singleton_class } },
    'catalog' => -> { defined?(Bunraku) ? Bunraku::RunCatalog.singleton_class : Puppet::Resource::Catalog },
    'settings' => -> { Puppet::Settings }, 'features' => -> { Puppet::Util::Feature }, 'module' => -> { Puppet::Module },
    'environment' => -> { Puppet::Node::Environment }, 'sensitive' => -> { Puppet::Pops::Types::PSensitiveType::Sensitive },
    'fact' => -> { Facter::Util::Fact }, 'resolution' => -> { Facter::Util::Resolution }
  }.freeze

  # The receivers by which code usually knows each kind of object. Nil is `self`, in a file whose path matches.
  RECEIVERS = {
    'scope' => [/scope\z/, 'parser/functions/'], 'compiler' => [/\Acompiler\z/], 'catalog' => [/catalog\z/],
    'function' => [nil, 'puppet/functions/'], 'Function' => [nil, 'puppet/functions/'], 'declaration' => [/\Aresource\z/, nil, 'functions/'],
    'resource' => [/\A@?(?:resource|res|r)\z/, 'puppet/type/', 'puppet/(?:type|provider)/'],
    'Type' => [/\A(?:resource_type|type|class)\z/, 'puppet/type/'], 'provider' => [/\A@?provider\z/, 'puppet/provider/'],
    'Provider' => [/\A(?:class|provider)\z/, 'puppet/provider/'], 'ParsedFile' => [nil, 'puppet/provider/.*parsed'],
    'property' => [/\A(?:property|prop|param|parameter)\z/, 'puppet/(?:type|property)/'], 'Property' => [nil, 'puppet/(?:type|property)/'],
    'settings' => [/\Asettings\z/], 'features' => [/\Afeatures\z/], 'module' => [/\A(?:mod|module|module_path)\z/],
    'environment' => [/\A(?:env|environment)\z/], 'sensitive' => [/password|secret/], 'fact' => [/\Afact\z/], 'resolution' => [nil, 'lib/facter/']
  }.freeze

  # One module file's uses.
  class Scan
    def initialize(path)
      @path = path
      @found = []
    end

    def uses
      walk(Ripper.sexp(File.read(@path, encoding: 'UTF-8')))
      @found.uniq
    end

    private

    def walk(node)
      return unless node.is_a?(Array)

      name = constant(node)
      return @found << name if name&.match?(OURS)

      case node.first
      when :call, :command_call, :field then call(node[1], node[3])
      when :fcall, :vcall, :command then call(nil, node[1])
      end
      required(node)
      node.each { |child| walk(child) }
    end

    def constant(node)
      case node&.first
      when :var_ref, :top_const_ref then node[1][1] if node[1].first == :@const
      when :const_path_ref then constant(node[1])&.then { |outer| "#{outer}::#{node[2][1]}" }
      end
    end

    def required(node)
      tokens = node.flatten if %i[command method_add_arg].include?(node.first)
      return unless tokens && tokens.grep(String).first == 'require' && !tokens.include?(:string_embexpr)

      name = tokens.grep(String)[1].to_s.delete_suffix('.rb')
      @found << "require #{name}" if name.match?(FILES)
    end

    def call(receiver, method)
      return unless method.is_a?(Array)

      owner = constant(receiver)
      return @found << "#{owner}.#{method[1]}" if owner&.match?(OURS)

      kinds(receiver&.then { |node| last_name(node) }).each { |kind| @found << "#{kind}##{method[1]}" }
    end

    # The name of the variable or method that gives a receiver.
    def last_name(node)
      node = node[1] if node.first == :method_add_arg
      token = node.first == :call ? node[3] : node[1]
      token.is_a?(Array) && token[1].is_a?(String) ? token[1] : ''
    end

    def kinds(receiver)
      RECEIVERS.select do |_, (named, self_in, named_in)|
        next self_in && @path.match?(self_in) if [nil, 'self'].include?(receiver)

        named&.match?(receiver) && @path.match?(named_in.to_s)
      end.keys
    end
  end

  class << self
    # Each use, with the modules that have it.
    def list(folder)
      Dir.glob("#{folder}/*/lib/**/*.rb").sort.each_with_object({}) do |path, all|
        Scan.new(path).uses.each { |use| all[use] = all[use].to_a | [path.delete_prefix("#{folder}/")[%r{[^/]+}]] }
      end
    end

    def present?(use)
      case use
      when /\Arequire (.*)/ then require(Regexp.last_match(1)) || true
      when /\A(\w+)#(.*)/ then method?(*Regexp.last_match.captures)
      when /\A(.*)\.(.*)/ then lookup(Regexp.last_match(1)).respond_to?(Regexp.last_match(2), true)
      else lookup(use) || true
      end
    rescue StandardError, ScriptError
      false
    end

    private

    def lookup(name)
      name.split('::').reduce(Object) { |outer, inner| outer.const_get(inner, outer == Object || !Object.const_defined?(inner)) }
    end

    def method?(kind, name)
      owner = KINDS.fetch(kind).call
      return false if Enumerable.method_defined?(name) && owner.include?(Enumerable) && owner.instance_method(name).owner == Enumerable

      owner.method_defined?(name) || owner.private_method_defined?(name)
    end
  end
end
