# frozen_string_literal: true

module Bunraku
  module Native
    # The providers of a type in HOSTS. Each of the engine's has a stand-in under
    # its own name, which works through the engine's type. A module's provider
    # inherits from that, unless puppet/provider has a parent written out in Ruby.
    module Host
      # Yields each stand-in, to be given its methods.
      def add_engine_providers(parent = Puppet::Provider)
        Native.schema(name.to_s)['providers'].each do |label, (features, supported)|
          next if provider_hash.key?(label.to_sym)

          made = stand_ins[label.to_sym] = provider_class(label, parent).include(StandIn).extend(StandIn::Definition)
          made.has_features(*features)
          made.engine_name = label if supported
          provider_hash[made.name] = made unless added_provider?(label)
          yield made
        end
      end

      # Defines a parent that is written out in Ruby.
      def parent_for_modules(label, parent, &definition)
        written[label] = provider_class(label, parent_provider(label, parent)).tap { |made| made.class_eval(&definition) }
      end

      def defaultprovider
        provider(Engine.call('native.provider', name))
      end

      # The module's provider that Puppet would choose before the engine's default.
      def preferred_provider(added)
        own = Engine.call('native.provider', name).to_sym
        best = added.max_by { |made| standing(made) }
        return best if best && (standing(best) <=> RANKS.fetch(own, [1, 0, 0])).positive?

        added.find { |made| made.name == own }
      end

      private

      def stand_ins
        @stand_ins ||= {}
      end

      def written
        @written ||= {}
      end

      # Whether it is a default here, the facts that say so, and its generations below Provider.
      def standing(made)
        lineage = made.ancestors.grep(Class).take_while { |one| one != Puppet::Provider }
        stand_in = lineage.find { |one| stand_ins.value?(one) || written.value?(one) }
        depth = stand_in ? lineage.index(stand_in) + RANKS.fetch(stand_in.name, [0, 0, 2]).last : lineage.size
        [made.default? ? 1 : 0, made.default_match.to_h.size, depth]
      end

      # The same three numbers for Puppet's own providers, where each is the default.
      RANKS = { apt: [1, 1, 3], yum: [1, 2, 3], dnf: [1, 1, 4], systemd: [1, 1, 3], debian: [0, 0, 4], redhat: [0, 0, 4],
                init: [0, 0, 3], base: [0, 0, 2], posix: [1, 1, 2], useradd: [0, 0, 3], groupadd: [0, 0, 3] }.freeze

      def parent_provider(child, parent)
        found = (stand_ins[parent.to_sym] if parent.to_s == child.to_s) || super
        return found unless stand_ins.value?(found)

        Library.load("puppet/provider/#{name}/#{found.name}") if Library.include?("puppet/provider/#{name}/#{found.name}")
        written[found.name] || (found if found.engine_name) or
          raise Unsupported, "the #{name} provider '#{found.name}' to inherit from"
      end
    end

    # A provider of the engine's, or a module's that inherits from one.
    module StandIn
      # Its class methods.
      module Definition
        attr_writer :engine_name

        def engine_name
          @engine_name || (superclass.engine_name if superclass.is_a?(Definition))
        end

        def suitable?(*)
          return super if superclass.is_a?(Definition)

          Engine.call('native.provider', resource_type.name, name) == name.to_s
        end

        def instances
          Engine.call('native.list', resource_type.name).map do |title, parameters|
            new(name: parameters['name'] || title) if [nil, engine_name].include?(parameters['provider'])
          end.compact
        end

        # Names the inner steps of Puppet's provider. The engine would not call a
        # module's own version of one, so that is refused rather than ignored.
        def inner_steps(names)
          @inner_steps = names
        end

        def method_added(method)
          super
          refuse_step(method)
        end

        def singleton_method_added(method)
          super
          refuse_step(method)
        end

        def has_command(command, path, &options)
          refuse_step(command) unless File.basename(path.to_s) == File.basename(inherited_command(command).to_s)
          super
        end

        private

        def inherited_command(command)
          superclass.instance_variable_get(:@commands)&.[](command.to_sym)
        end

        def refuse_step(method)
          owner = ancestors.drop(1).find { |one| one.instance_variable_get(:@inner_steps)&.include?(method.to_sym) }
          raise Unsupported, "a way to override '#{method}' of the #{resource_type.name} provider '#{owner.name}'" if owner
        end
      end

      private

      def declared(kinds = %i[param])
        given = resource.original_parameters.select { |name, _| kinds.include?(resource.class.attrtype(name)) }
        given.select { |name, _| resource.parameter(name) }.to_h { |name, value| [name, guarded(name, value)] }
             .merge(provider: self.class.engine_name || self.class.name)
      end

      def guarded(name, value)
        resource.parameter(name)&.sensitive ? Puppet::Pops::Types::PSensitiveType::Sensitive.new(value) : value
      end

      def ask(question, more, *rest)
        Engine.call("native.#{question}", resource.type, resource.name, declared.merge(more), *rest)
      end

      def current(property)
        ask('survey', {}, [property]).first.values.first
      end

      def bring(property, wanted)
        ask('sync', { property => guarded(property, wanted) }, property)
      end
    end

    # The methods of the stand-ins for users and groups.
    module Account
      def self.included(made)
        (made.resource_type.validproperties - [:ensure]).each do |property|
          made.define_method(property) { current(property).then { |found| found == 'absent' ? :absent : found } }
          made.define_method("#{property}=") { |wanted| bring(property, property == :groups ? wanted.split(',') : wanted) }
        end
      end

      def exists?
        current(:ensure) == 'present'
      end

      def create
        ask('sync', declared(%i[property]).merge(ensure: :present), :ensure)
      end

      def delete
        bring(:ensure, :absent)
      end
    end
  end
end
