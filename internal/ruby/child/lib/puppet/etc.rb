# frozen_string_literal: true

# Ruby's own gives text in UTF-8 here, which is all that Puppet's adds.
Puppet::Etc = Etc
