# frozen_string_literal: true

module Bunraku
  # Stands in front of Kernel#require. Names that belong to Puppet, Facter or
  # Hiera are answered by our library or by a module, never by an installed
  # copy. RubyGems, which takes longer to load than Ruby to start, is loaded
  # only for a library that is not found without it.
  module Require
    RESERVED = %r{\A(?:puppet|facter|hiera|puppet_pal|hiera_puppet|semantic_puppet)(?:/|\z)}.freeze

    # Files of Puppet's whose API is part of another file here.
    PROVIDED = {
      'puppet' => %w[puppet/coercion puppet/module
                     puppet/parser/files puppet/pops puppet/util/checksums puppet/util/diff puppet/util/json
                     puppet/util/platform puppet/util/posix puppet/util/suidmanager puppet/util/symbolic_file_mode
                     puppet/util/warnings puppet/util/yaml puppet/util/log puppet/version puppet_x
                     puppet/external/pson/common puppet/file_system/uniquefile puppet/util/plist],
      'puppet/file_serving' => %w[puppet/file_serving/content puppet/file_serving/metadata],
      'puppet/parameter' => %w[puppet/parameter/boolean puppet/parameter/path puppet/parameter/package_options
                               puppet/parameter/value_collection],
      'puppet/property' => %w[puppet/property/boolean puppet/property/ensure puppet/property/keyvalue
                              puppet/property/list puppet/property/ordered_list],
      'puppet/type' => %w[puppet/type/file puppet/type/file/owner puppet/type/file/group puppet/type/file/mode],
      'puppet/type/exec' => %w[puppet/provider/exec/shell],
      'puppet/type/package' => %w[apt dnf dpkg pip pip3 rpm yum].map { |name| "puppet/provider/package/#{name}" },
      'puppet/provider/package' => %w[puppet/provider/package_targetable],
      'puppet/type/service' => %w[puppet/provider/service/service puppet/provider/service/redhat],
      'puppet/type/user' => %w[puppet/provider/user/useradd],
      'puppet/http' => %w[puppet/http/client],
      'puppet/network' => %w[puppet/network/http_pool],
      'puppet/application' => %w[puppet/application/resource],
      'puppet/transaction' => %w[puppet/transaction/report],
      'puppet/resource_api' => %w[puppet/resource_api/base_context puppet/resource_api/puppet_context],
      'facter' => %w[facter/util/resolution facter/core/execution facter/util/file_read]
    }.flat_map { |file, names| names.map { |name| [name, file] } }.to_h.freeze

    private

    def require(feature)
      name = feature.to_s.delete_suffix('.rb')
      own = PROVIDED.fetch(name, name)
      return Library.load(own) if Library.include?(own)
      return super(Plugins.required(name)) if RESERVED.match?(name)

      Standard.prepare(name)
      begin
        super
      rescue LoadError => e
        raise if e.path != feature.to_s || !Object.autoload?(:Gem)

        Gem.name
        super
      end.tap { Library.load('bunraku/augeas') if name == 'augeas' && defined?(::Augeas) }
    end
  end
end

Object.prepend(Bunraku::Require)
Kernel.singleton_class.prepend(Bunraku::Require.dup.tap { |copy| copy.send(:public, :require) })
Object.autoload(:Gem, 'rubygems')
