# frozen_string_literal: true

require 'facter'
require 'deep_merge'

module Puppet
  # An example's settings go to its compile.
  class Settings
    # The spec's configuration says where the code is, whatever is assigned to these.
    IGNORED = %i[modulepath basemodulepath environmentpath environment manifest code confdir vardir libdir].freeze

    def []=(name, value)
      assigned[name.to_sym] = value
    end

    def [](name)
      assigned.fetch(name.to_sym) { @values[name.to_sym] }
    end

    # What the present example has set.
    def assigned
      @assigned ||= {}
    end

    def for_compile
      assigned.reject { |name, _| IGNORED.include?(name) }.transform_values { |value| Array(value).join(',') }
    end
  end

  module Util
    # The engine's log goes to the terminal with --debug, so a spec's choices here change nothing.
    class Log
      class << self
        def level=(_level); end
        def newdestination(_destination); end
        def close_all; end

        # Each example gets the warnings that are logged once.
        def forget_seen
          @seen = nil
        end
      end
    end
  end

  module Parser
    # A function that a spec defines stands in for one that no module has.
    module Functions
      class << self
        def stand_ins
          @known.keys.select { |name| extra?(name) }
        end

        def forget_stand_ins(kept)
          (stand_ins - kept).each { |name| @known.delete(name) }
        end
      end
    end
  end
end

# An example's facts come from the engine.
module Facter
  class << self
    def version
      Bunraku::Engine.config['facter']
    end

    def clear_messages; end
  end
end
