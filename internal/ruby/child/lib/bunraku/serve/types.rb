# frozen_string_literal: true

require 'puppet/type'

module Bunraku
  module Serve
    # What the engine asks about a type as a whole.
    module Types
      WHOLE_TITLE = [/(.*)/m, /\A(.*)\z/m].freeze

      class << self
        def schema(name)
          type = find(name)
          { 'doc' => type.doc.to_s, 'attributes' => attributes(type), 'providers' => providers(type),
            'patterns' => patterns(type), 'isomorphic' => type.isomorphic?, 'self_refresh' => type.self_refresh,
            'capability' => type.is_capability? }
        end

        # Adds what the schema came from, for the cache.
        def watched_schema(name, path)
          require 'bunraku/purity'
          before = Plugins.loaded
          Purity.watch { find(name) }
          files = sources(name, before)
          cacheable = Purity.cacheable?(files, path)
          schema(name).merge('files' => files, 'facts' => Purity.facts(files, path), 'cacheable' => cacheable)
        end

        def parse_title(name, title)
          find(name).parse_title(title)
        end

        def list(name)
          find(name).instances.map { |resource| RunCatalog.offer(resource) }
        end

        # The module's provider that the facts ask for in place of the engine's.
        def preferred(name, candidates)
          type = find(name)
          suitable = candidates.map { |candidate| type.provider(candidate) }.compact.select(&:suitable?)
          (type.native? ? type.preferred_provider(suitable) : suitable.select(&:default?).max_by(&:specificity))&.name
        end

        def prefetch(name, provider, ids)
          made = find(name).provider(provider)
          made.prefetch(ids.to_h { |id| [RunCatalog[id].name, RunCatalog[id]] }) if made.respond_to?(:prefetch)
          nil
        end

        def finish(name, provider)
          find(name).provider(provider).then { |made| made.post_resource_eval if made.respond_to?(:post_resource_eval) }
          nil
        end

        def end_run
          RunCatalog.clear
          nil
        end

        private

        def find(name)
          Puppet::Type.type(name) or raise Puppet::Error, "Loaded puppet/type/#{name} but no class was created"
        end

        def attributes(type)
          keys = type.key_attributes
          (keys | type.validproperties | type.parameters).map do |name|
            made = type.attrclass(name)
            role = type.validproperty?(name) ? 'property' : 'parameter'
            [name, keys.include?(name) ? 'namevar' : role, made.doc.to_s, made.required_features&.first.to_s]
          end
        end

        def providers(type)
          type.provider_hash.map { |name, made| [name, made.doc.to_s, made.features] }
        end

        # Each pattern with its namevars; true if only Ruby can apply them, nil if the title is the name.
        def patterns(type)
          patterns = type.title_patterns.to_a
          return true if computed?(patterns)
          return if type.key_attributes.size == 1 && WHOLE_TITLE.include?(patterns.dig(0, 0))

          patterns.map { |pattern, targets| [pattern.to_s, targets.map(&:first)] }
        rescue Puppet::DevError
          true
        end

        def computed?(patterns)
          patterns.any? { |_, targets| targets.any? { |_, change| change } }
        end

        # Helpers and types that were loaded earlier may have shaped the type too.
        def sources(name, before)
          others = before.grep(%r{/lib/(?:facter|puppet/(?:functions|parser|provider))/})
          Plugins.loaded - others + others.grep(%r{/puppet/provider/#{name}/})
        end
      end
    end
  end
end
