# frozen_string_literal: true

module Bunraku
  # The large values that the engine sends once and then names by number; see kept.go. Each use gets a
  # copy of its own, since a plugin may change it. One that a function or a template left as it was is used again.
  module Kept
    # Answers holds whether the value is of a type, by the type's handle. Wasted counts the copies that could not
    # be used again. Wire and copy are nil until they are needed. Spare says that the copy is free, and checked is the
    # count of the engine's calls when its collections were last known to be untouched.
    Entry = Struct.new(:number, :snapshot, :answers, :wasted, :wire, :copy, :spare, :checked)
    # Making a Copy costs about as much as this many loads.
    WORTH_LISTING = 6

    @entries = {}
    @repeated = {}
    @copies = ObjectSpace::WeakMap.new

    class << self
      def keep(number, value)
        @copies[value] = @entries[number] = Entry.new(number, Marshal.dump(value), {}, 0)
        value
      end

      # What one message holds more than once is one object.
      def first(number, value)
        @repeated[number] = value
      end

      def again(number)
        @repeated.fetch(number)
      end

      def kept(number)
        entry = @entries.fetch(number)
        return entry.copy.value if take_spare(entry)

        value = Marshal.load(entry.snapshot) # rubocop:disable Security/MarshalLoad
        @copies[value] = entry
        list_parts(entry, value) if entry.wasted >= WORTH_LISTING
        value
      end

      # The entry of a copy that no plugin has had the chance to change.
      def fresh_entry(value)
        @copies[value]
      end

      # The number of a copy that is still as it came, or nil.
      def number_of(value)
        entry = @copies[value]
        entry.number if entry && (untouched?(entry, value) || Marshal.dump(value) == entry.snapshot)
      rescue TypeError
        nil # a plugin has put something there that cannot be dumped
      end

      # Takes a value whose plugin has ended, and says whether it is a copy that is still as it came.
      def give_back(value)
        entry = @copies[value] or return false
        untouched = untouched?(entry, value)
        release(entry, value, untouched)
        untouched || !number_of(value).nil?
      end

      # For the older API, which gets new collections. It is nil unless the value is a listed copy, fresh from the engine.
      def duplicate(value)
        entry = @copies[value] or return
        release(entry, value, true)
        entry.copy.duplicate if listed?(entry, value)
      end

      private

      # A plugin may have held on to the spare copy, and changed it in a later call. A duplicate shares its strings.
      def take_spare(entry)
        return false unless entry.spare

        entry.spare = false
        entry.checked == Engine.calls_begun ? entry.copy.same_texts? : entry.copy.untouched?
      end

      # Within a nested call, the plugin around it may have the same object.
      def release(entry, value, untouched)
        return unless Engine.depth == 1
        return entry.wasted += 1 unless listed?(entry, value)

        entry.spare = true
        entry.checked = (Engine.calls_begun if untouched)
      end

      def list_parts(entry, value)
        require 'bunraku/kept_copy'
        entry.wasted = 0
        entry.copy = Copy.new(value) if entry.copy.nil? || entry.copy.plain?
      end

      def listed?(entry, value)
        entry.copy&.value.equal?(value)
      end

      def untouched?(entry, value)
        listed?(entry, value) && entry.copy.untouched?
      end
    end
  end
end
