# frozen_string_literal: true

module Bunraku
  # Puppet hands templates its own objects, so `@list << x` shows in nested
  # templates, in later code and in the catalog. This keeps one object for each
  # variable while templates are rendered, and reports the changes to the engine.
  module Variables
    class << self
      def sharing(scope)
        outer = [@objects, @used]
        @objects ||= {}
        @used = {}
        yield.tap { report(scope) }
      ensure
        @objects, @used = outer
      end

      # Two scopes may use one name, so a variable is known by its value too. A fresh value has just come from the engine.
      def share(name, value, fresh: true)
        return value unless @objects && [Array, Hash, String].include?(value.class)

        entry = Kept.fresh_entry(value) if fresh
        key = [name.delete_prefix('::'), entry ? (entry.wire ||= Wire.dump(value)) : Wire.dump(value)]
        @used[name] = key
        @objects[key] ||= value
      end

      private

      # Ruby compares a kept value with its original far faster than Wire can write it.
      def unchanged_copy?(value, wire)
        Kept.fresh_entry(value)&.wire == wire && Kept.give_back(value)
      end

      def report(scope)
        @used.each do |name, key|
          next if unchanged_copy?(@objects[key], key.last)

          now = Wire.dump(@objects[key])
          next if now == key.last

          @objects[[key.first, now]] = @objects[key]
          scope.ask('mutate', name, @objects[key])
        end
      end
    end
  end
end
