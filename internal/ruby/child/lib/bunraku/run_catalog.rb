# frozen_string_literal: true

module Bunraku
  # The catalog as a plugin sees it during a run. The engine numbers the
  # resources, and describes one when asked, so that a new process can take
  # over from one that has ended.
  module RunCatalog
    @resources = {}
    @by_type = {}
    @offered = {}
    @list = []

    class << self
      def [](id)
        fetch(id) { Engine.call('run.describe', id) }
      end

      # The block gives the engine's description, if the resource is yet to be made.
      def fetch(id)
        @resources[id] ||= build(yield).tap do |resource|
          resource.engine_id = id
          resource.catalog = self
          (@by_type[resource.type.to_s.downcase] ||= []) << resource
        end
      end

      def clear
        [@resources, @by_type, @offered, @list].each(&:clear)
      end

      # Describes a generated or listed resource to the engine, and keeps it in
      # case the engine adds it to the run, since it may hold a provider's state.
      def offer(resource)
        return { 'id' => resource.engine_id } if resource.engine_id

        parameters = resource.respond_to?(:declared) ? resource.declared : declared(resource)
        @offered[resource.ref] = [resource, parameters.keys]
        { 'type' => resource.type, 'title' => resource.title.to_s, 'parameters' => parameters.compact, 'tags' => resource.tags }
      end

      def resource(type, title = nil)
        return if title.nil? && !type.to_s.end_with?(']')

        type, title = Puppet::Resource.type_and_title(type, title)
        find(type, title.to_s)&.then { |found| introduced(*found) } || by_key(type, title)
      end

      # Within the block the engine is asked for each title once. Resources of one type mostly need the same others.
      def unchanging
        @found = {}
        yield
      ensure
        @found = nil
      end

      def resources
        ids = Engine.call('run.list', @list.size)
        @list = ids.map { |found| introduced(*found) } if ids
        @list.dup
      end
      alias vertices resources

      def resource_refs
        resources.map(&:ref)
      end

      def classes
        resources.grep(Puppet::Type::Component).map { |one| one.ref[/\AClass\[(.*)\]/, 1]&.downcase }.compact - ['main']
      end

      def tagged?(*names)
        resources.grep(Puppet::Type::Component).any? { |one| one.tagged?(*names) }
      end

      def resource_keys
        resources.map { |one| Puppet::Resource.type_and_title(one.ref, nil) }
      end

      def container_of(resource)
        placement(resource).last&.then { |id| self[id] }
      end

      # A resource's path in the log, and the number of its container.
      def placement(resource)
        resource.engine_id ? Engine.call('run.place', resource.engine_id) : [nil, nil]
      end

      def host_config?
        true
      end

      def name
        Puppet[:certname]
      end

      def environment
        Puppet::Node::Environment.new.to_s
      end

      def environment_instance
        Puppet::Node::Environment.new
      end

      def method_missing(method, *)
        raise Unsupported, "Puppet::Resource::Catalog##{method}"
      end

      def respond_to_missing?(*)
        false
      end

      private

      def find(*reference)
        return Engine.call('run.find', *reference) unless @found

        @found.fetch(reference) { @found[reference.map(&:dup)] = Engine.call('run.find', *reference) }
      end

      def introduced(id, pending_names = nil)
        return self[id] unless pending_names

        require 'bunraku/pending'
        self[id].extend(Pending).tap { |resource| resource.pending_names = pending_names }
      end

      def type_of(entry)
        Puppet::Type.type(entry['type']) or raise Puppet::Error, "Resource type '#{entry['type']}' was not found"
      end

      def build(entry)
        case entry['kind']
        when 'ruby' then adopt(entry) || type_of(entry).new(declaration(entry))
        when 'container' then Puppet::Type::Component.new(declaration(entry))
        when 'undeclared' then Native::View.of(type_of(entry), declaration(entry))
        else native(entry)
        end
      end

      def native(entry)
        type = type_of(entry)
        offered, = @offered.delete("#{entry['type']}[#{entry['title']}]")
        return offered if offered.is_a?(Native::View)

        type.native? ? type.view(declaration(entry)) : type.new(declaration(entry)).extend(Native::Mirror)
      end

      def declaration(entry)
        declaration = Puppet::Resource.from_engine(entry)
        declaration.catalog = self
        declaration.parameters.to_a.each do |name, value|
          secret = value.is_a?(Puppet::Pops::Types::PSensitiveType::Sensitive)
          declaration.sensitive_parameters << name if secret
          declaration[name] = Puppet::Parser::Functions.plain(secret ? value.unwrap : value, &:itself)
        end
        declaration
      end

      # The engine adds to what was offered: metaparameters, and ensure when purging.
      def adopt(entry)
        resource, offered = @offered.delete("#{entry['type']}[#{entry['title']}]")
        return unless resource

        declaration(entry).each { |name, value| resource[name] = value unless offered.include?(name) }
        resource.purging if resource.deleting? && !offered.include?(:ensure)
        resource
      end

      # What the engine needs to know, and to make the resource again if this process ends.
      def declared(resource)
        given = resource.original_parameters.merge(resource.to_hash.slice(resource.name_var, *resource.class.metaparams))
        given.delete(:loglevel) if given[:loglevel] == :notice
        given[:provider] &&= resource[:provider]
        given[:ensure] = resource.should(:ensure) if resource.deleting?
        given.compact.to_h do |name, value|
          [name, resource.parameter(name)&.sensitive ? Puppet::Pops::Types::PSensitiveType::Sensitive.new(value) : value]
        end
      end

      # A title also finds the resource whose namevars it spells out.
      def by_key(name, title)
        others = @by_type.fetch(name.downcase, [])
        type = others.first&.class
        return if type.nil? || type.native? || type.key_attributes.size < 2

        wanted = type.parse_title(title).values_at(*type.key_attributes.sort)
        others.find { |one| one.instance_of?(type) && one.uniqueness_key == wanted }
      rescue Puppet::Error
        nil
      end
    end
  end
end
