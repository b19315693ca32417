AllCops:
  TargetRubyVersion: 2.6
  NewCops: enable
  SuggestExtensions: false
  Include:
    - internal/ruby/child/lib/**/*.rb
    - internal/review/spec/lib/**/*.rb

Layout/LineLength:
  Max: 130

# The names and shapes below belong to the API that modules are written against.
Lint/BooleanSymbol:
  Enabled: false # Puppet's :true and :false
Naming/FileName:
  Exclude:
    - internal/review/spec/lib/rspec-puppet*.rb
Naming/PredicateName:
  Enabled: false # has_feature, is_to_s, has_weight
Style/SignalException:
  Enabled: false # `fail` is a method of Puppet's, with its own arguments

Metrics/AbcSize:
  Max: 32
Metrics/BlockLength:
  AllowedMethods: [newtype, ensurable, provide, parent_for_modules]
Metrics/ClassLength:
  Max: 170
Metrics/CyclomaticComplexity:
  Max: 10
Metrics/MethodLength:
  Max: 15
Metrics/ModuleLength:
  Max: 150
Metrics/PerceivedComplexity:
  Max: 10
