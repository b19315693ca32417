# frozen_string_literal: true

require 'puppet/type'

module Bunraku
  module Serve
    # The steps that the engine's harness takes with one resource.
    module Resources
      @current = {}

      class << self
        def declare(id, description)
          resource = RunCatalog.fetch(id) { description }
          raise Unsupported, "network devices, which #{resource.ref} is for" if resource.class.for_devices_only?

          keys = resource.class.key_attributes
          { 'name' => resource.name.to_s, 'title' => resource.title.to_s,
            'key' => (keys.empty? ? [resource.title] : resource.uniqueness_key).map(&:to_s),
            'abilities' => abilities(resource) }
        end

        # Gives the answers up to the first failure, and that failure. Meanwhile the engine adds nothing to the catalog.
        def ask_each(question, ids)
          answers = []
          RunCatalog.unchanging { ids.each { |id| answers << public_send(question, id) } }
          [answers]
        rescue StandardError, ScriptError => e
          [answers, Failure.describe(e)]
        end

        def check(id)
          RunCatalog[id].tap(&:finish).pre_run_check
          nil
        end

        # The provider's name, and whether it can work.
        def provider(id)
          resource = RunCatalog[id]
          suitable = resource.suitable?
          [resource.provider ? resource.provider.class.name : '', suitable]
        end

        # Takes the provider that was prefetched for the resource before its Deferred values were
        # resolved. It declines if one of them may say which thing is meant, or where it is.
        def inherit(id, provisional_id)
          resource, provisional = [id, provisional_id].map { |one| RunCatalog[one] }
          late = resource.original_parameters.keys - provisional.original_parameters.keys
          return false if late.any? { |name| name == :target || resource.class.attrtype(name) == :param }

          resource.provider = provisional.provider
          true
        end

        # Relationships that a plugin set on itself count as automatic ones.
        def relations(id)
          resource = RunCatalog[id]
          found = Puppet::Type::Definition::RELATIONS.to_h do |kind|
            [kind, resource.class.attrtype(kind) == :meta ? resource[kind].to_a.dup : []]
          end
          add_automatic(resource, found)
          found.values
        end

        def generate(id, method)
          resource = RunCatalog[id]
          made = [resource.send(method)].flatten.compact
          places = made.map(&:name).each_with_index.reverse_each.to_h
          made.map do |one|
            parent = places.values_at(*one.ancestors).compact.find { |index| !made[index].equal?(one) }
            RunCatalog.offer(one).merge('purge' => one.purging?, 'first' => resource.depthfirst?, 'parent' => parent)
          end
        end

        def read(id, noop, undisturbed)
          resource = RunCatalog[id]
          resource.noop = noop
          resource.rsapi_read(undisturbed) if resource.respond_to?(:rsapi_read)
          current = @current[id] = resource.retrieve_resource.to_hash
          managed = resource.properties.select { |one| one.name == :ensure ? one.should : one.instance_variable_get(:@should) }
          [resource.present?(current), managed.map(&:name)]
        end

        def current(id, name)
          @current[id].fetch(name.to_sym) do
            RunCatalog[id].present?(@current[id]) ? with_attribute(id, name) { |one| one&.retrieve } : :absent
          end
        end

        def show(id, name, value)
          with_attribute(id, name) { |one| text(one, :is_to_s, value) }
        end

        # Compares properties up to the first that differs. Gives how many were in sync, and the failure of the next.
        def count_in_sync(id, names)
          count = 0
          count += 1 while count < names.size && in_sync?(id, names[count])
          [count]
        rescue StandardError, ScriptError => e
          [count, Failure.describe(e)]
        end

        def difference(id, name)
          property, found = pair(id, name)
          wanted = property.should
          { 'from' => found, 'to' => wanted, 'sensitive' => property.sensitive, 'event' => property.event_name.to_s,
            'from_text' => text(property, :is_to_s, found), 'to_text' => text(property, :should_to_s, wanted),
            'redacted' => [wanted, found || wanted].all?(Puppet::Pops::Types::PSensitiveType::Sensitive),
            'swallows' => property.class.value_collection.match?(wanted)&.invalidate_refreshes }
        end

        def sync(id, name)
          property, found = pair(id, name)
          property.sync
          property.sensitive ? '' : property.change_to_s(found, property.should).to_s
        end

        def perform(id, method)
          RunCatalog[id].send(method)
          nil
        end

        def amend(id, name, value)
          RunCatalog[id][name] = value
          nil
        end

        private

        def abilities(resource)
          found = %i[refresh generate eval_generate].select { |method| resource.respond_to?(method) }
          checks?(resource) ? found << :check : found
        end

        # Another resource may yet set an attribute, so all those of the type count.
        def checks?(resource)
          type = resource.class
          %i[finish pre_run_check].any? { |name| resource.method(name).owner != Puppet::Type } ||
            type.allattrs.any? { |name| type.attrclass(name).method_defined?(:post_compile) }
        end

        # A type that overrides autorequire may return edges that point either way.
        def add_automatic(resource, found)
          { require: :before, subscribe: :notify }.each do |inward, outward|
            [inward, outward].flat_map { |kind| resource.send("auto#{kind}", resource.catalog) }.each do |edge|
              kind, other = edge.source.equal?(resource) ? [outward, edge.target] : [inward, edge.source]
              found[kind] << Puppet::Resource.new(other.ref) unless other.equal?(resource)
            end
          end
        end

        # As in Puppet, a property whose wanted value is false is not managed.
        def in_sync?(id, name)
          property, found = pair(id, name)
          !property.should || property.safe_insync?(found)
        end

        # Reading what is not managed must not leave it on the resource, where a provider would take it for a wanted nil.
        def with_attribute(id, name)
          resource = RunCatalog[id]
          was_set = resource.propertydefined?(name)
          yield resource.newattr(name)
        ensure
          resource.delete(name) if resource && !was_set && resource.propertydefined?(name)
        end

        def pair(id, name)
          [RunCatalog[id].parameter(name), @current[id][name.to_sym]]
        end

        # Puppet words values only for noop and failures, so a plugin whose
        # wording raises still works. It may have been hiding a secret.
        def text(property, method, value)
          property.send(method, value).to_s
        rescue StandardError
          '[redacted]'
        end
      end
    end
  end
end
