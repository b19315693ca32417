# frozen_string_literal: true

module Bunraku
  # The large values that the engine sends once and then names by number; see
  # kept.go. Each use gets a copy of its own, since a plugin may change it.
  module Kept
    # Answers holds whether the value is of a type, by the type's handle. Wire is nil until it is needed.
    Entry = Struct.new(:number, :snapshot, :answers, :wire)

    @entries = {}
    @repeated = {}
    @copies = ObjectSpace::WeakMap.new

    class << self
      def keep(number, value)
        @copies[value] = @entries[number] = Entry.new(number, Marshal.dump(value), {})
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
        Marshal.load(entry.snapshot).tap { |value| @copies[value] = entry } # rubocop:disable Security/MarshalLoad
      end

      # The entry of a copy that no plugin has had the chance to change.
      def fresh_entry(value)
        @copies[value]
      end

      # The number of a copy that is still as it came, or nil.
      def number_of(value)
        entry = @copies[value]
        entry.number if entry && Marshal.dump(value) == entry.snapshot
      rescue TypeError
        nil # a plugin has put something there that cannot be dumped
      end
    end
  end
end
