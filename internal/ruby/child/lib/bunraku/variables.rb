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

      # Two scopes may use one name, so a variable is known by its value too.
      def share(name, value)
        return value unless @objects && [Array, Hash, String].include?(value.class)

        key = [name.delete_prefix('::'), Wire.dump(value)]
        @used[name] = key
        @objects[key] ||= value
      end

      private

      def report(scope)
        @used.each do |name, key|
          now = Wire.dump(@objects[key])
          next if now == key.last

          @objects[[key.first, now]] = @objects[key]
          scope.ask('mutate', name, @objects[key])
        end
      end
    end
  end
end
