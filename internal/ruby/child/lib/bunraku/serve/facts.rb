# frozen_string_literal: true

require 'facter'

module Bunraku
  module Serve
    # Custom facts. They are loaded and resolved one at a time, so that the
    # engine knows which one failed.
    module Facts
      class << self
        # Gives the names of all the facts that are now defined.
        def load(path)
          Plugins.adopt(path)
          Facter.in_fact { Plugins.load(path) }
          names
        end

        def names
          Facter.custom_names
        end

        def resolve_first(before)
          Facter.in_fact { before.each { |name, others| Facter.fact(name)&.earlier&.concat(others) } }
          nil
        end

        def value(name, anew)
          Facter.in_fact do
            Facter.fact(name).flush if anew
            Facter.value(name)
          end
        end
      end
    end
  end
end
