# frozen_string_literal: true

module Puppet
  module ResourceApi
    # The class methods of a type that register_type made.
    module ResourceType
      PARAMETERS = { namevar: Parameter, parameter: Parameter, read_only: ReadOnlyParameter }.freeze

      attr_reader :type_definition, :context

      def build(definition)
        @type_definition = definition
        @context = PuppetContext.new(definition)
        desc definition.definition[:desc] || definition.definition[:docs]
        apply_to_device if definition.feature?('remote_resource')
        definition.attributes.each { |name, options| add_attribute(name, options) }
        Type::Definition::RELATIONS.each { |kind| add_relations(kind) }
        define_method(:generate) { custom_generate } if definition.feature?('custom_generate')
        newproperty(:rsapi_custom_insync_trigger, parent: InsyncTrigger) if definition.insync_trigger?
      end

      def my_provider
        @my_provider ||= ResourceApi.load_provider(name).new
      end

      def title_patterns
        patterns = type_definition.title_patterns.map { |entry| Regexp.new(entry[:pattern]) }
        return [[/(.*)/m, [type_definition.namevars.first(1)]]] if patterns.empty?

        patterns.map { |pattern| [pattern, pattern.names.map { |group| [group.to_sym] }] }
      end

      def instances
        fetch(nil).map do |found|
          keys = found.slice(*type_definition.namevars)
          new(keys.merge(title: found[:title] || keys.values.join('/'))).tap { |made| made.cache_current_state(found) }
        end
      end

      # Calls the provider's get, with the wanted names if it takes them.
      def fetch(names)
        filtered = type_definition.feature?('simple_get_filter')
        filtered ? my_provider.get(context, names.to_a) : my_provider.get(context)
      end

      # Where get lists everything, one list serves all the resources that are read while nothing is changed.
      def listed(keys)
        @listing ||= fetch(nil).group_by { |found| found.values_at(*type_definition.namevars) }
        (@listing[keys] || @listing.find { |other, _| other == keys }&.last)&.first
      end

      def forget_listing
        @listing = nil
      end

      def canonical(state)
        type_definition.feature?('canonicalize') ? my_provider.canonicalize(context, [state]).first : state
      end

      private

      def add_attribute(name, options)
        parent = PARAMETERS[options[:behaviour]]
        made = parent ? newparam(name, parent: parent) : newproperty(name, parent: Property)
        made.desc(options[:desc])
        made.isnamevar if options[:behaviour] == :namevar
        made.sensitive(true) if options[:sensitive]
        return if options[:default].nil? || parent == ReadOnlyParameter

        made.defaultto { Typed::SYMBOLS.fetch(options[:default]) { |default| Marshal.load(Marshal.dump(default)) } }
      end

      # A target such as '$path' is the value of that attribute.
      def add_relations(kind)
        type_definition.definition[:"auto#{kind}"]&.each do |type, targets|
          send("auto#{kind}", type.to_s.downcase.to_sym) do
            [targets].flatten.flat_map { |target| target.to_s.start_with?('$') ? self[target[1..]] : target }.compact
          end
        end
      end
    end

    # The instance methods of such a type.
    module Resource
      def initialize(declaration)
        @declared = declaration.is_a?(Puppet::Resource)
        declaration = self.class.hash2resource(declaration) unless @declared
        values = declaration.to_hash
        declaration.sensitive_parameters.each { |name| values[name] = Pops::Types::PSensitiveType::Sensitive.new(values[name]) }
        declaration = declaration.dup
        declaration.sensitive_parameters = []
        declaration.instance_variable_set(:@parameters, self.class.canonical(values).compact)
        super(declaration)
      end

      %i[type_definition context my_provider].each { |method| define_method(method) { self.class.send(method) } }

      def name
        title
      end

      def validate
        missing('parameters', type_definition.behaving(:parameter)) if @declared
      end

      # The name that get and set know the resource by: a hash, if it has several namevars.
      def rsapi_title
        names = type_definition.namevars
        names.size > 1 ? names.to_h { |namevar| [namevar, self[namevar]] } : self[names.first]
      end

      def cache_current_state(found)
        type_definition.check_schema(found)
        @rsapi_current_state = found
      end

      def rsapi_current_state
        return @rsapi_current_state if @rsapi_current_state

        take_state(self.class.fetch([rsapi_title]).find { |one| one.values_at(*type_definition.namevars) == rsapi_keys })
      end

      # Begins the resource's turn. Undisturbed says that nothing has happened since the last of this type was read.
      def rsapi_read(undisturbed)
        self.class.forget_listing unless undisturbed
        take_state(self.class.listed(rsapi_keys)) unless @rsapi_current_state || type_definition.feature?('simple_get_filter')
      end

      def rsapi_canonicalized_target_state
        @rsapi_canonicalized_target_state ||=
          self.class.canonical(@parameters.select do |name, _|
                                 type_definition.attributes.key?(name)
                               end.transform_values(&:rs_value))
      end

      def retrieve
        current = rsapi_current_state.dup
        current[:ensure] &&= current[:ensure].to_sym
        missing('attributes', type_definition.behaving(nil, :init_only)) if @declared && should(:ensure) && !deleting?
        current.compact
      end

      def custom_insync(attribute)
        return unless type_definition.feature?('custom_insync')

        answer = my_provider.insync?(context, rsapi_title, attribute, rsapi_current_state, rsapi_canonicalized_target_state)
        verdict, = answer
        return answer if [nil, true, false].include?(verdict)

        raise DevError, "Custom insync for #{attribute} returned a #{verdict.class} with a value of #{verdict.inspect} " \
                        'instead of true/false; insync? MUST return nil or the boolean true or false'
      end

      def flush
        current = rsapi_current_state
        wanted = rsapi_canonicalized_target_state
        return if current == wanted

        check_init_only(current, wanted)
        options = type_definition.feature?('supports_noop') ? { noop: noop? } : {}
        context.reset_failed
        my_provider.set(context, { rsapi_title => { is: current, should: wanted } }, **options)
        raise 'Execution encountered an error' if context.failed?

        @rsapi_current_state = wanted
      end

      private

      def rsapi_keys
        type_definition.namevars.map { |key| self[key] }
      end

      def take_state(found)
        found ? cache_current_state(found) : @rsapi_current_state = absent_state
      end

      def custom_generate
        my_provider.generate(context, rsapi_title, rsapi_current_state, rsapi_canonicalized_target_state)
      end

      def absent_state
        state = rsapi_title.is_a?(Hash) ? rsapi_title : { title: rsapi_title }
        type_definition.ensurable? ? state.merge(ensure: :absent) : state
      end

      def missing(what, names)
        names = names.select { |one| value(one).nil? && !type_definition.optional?(one) }
        return if names.empty?

        raise ResourceError, "The following mandatory #{what} were not provided:\n    *  #{names.join(", \n    *  ")}"
      end

      def check_init_only(current, wanted)
        return unless [current, wanted].all? { |state| state[:ensure] == 'present' }

        wanted.slice(*type_definition.behaving(:init_only)).each do |attribute, value|
          next if value == current[attribute]

          ResourceApi.questionable("Attempting to change `#{attribute}` init_only attribute value " \
                                   "from `#{current[attribute]}` to `#{value}`", ResourceError)
        end
      end
    end
  end
end
