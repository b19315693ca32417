# frozen_string_literal: true

module Bunraku
  module Native
    # The methods of the stand-ins for package managers.
    module Package
      # Each manager's programs, and the inner steps that Puppet's provider has.
      DPKG = [{ dpkg: '/usr/bin/dpkg', dpkg_deb: '/usr/bin/dpkg-deb', dpkgquery: '/usr/bin/dpkg-query' },
              %i[dpkgquery_piped parse_line]].freeze
      APT = [DPKG.first.merge(aptget: '/usr/bin/apt-get', aptcache: '/usr/bin/apt-cache', aptmark: '/usr/bin/apt-mark'),
             DPKG.last + %i[checkforcdrom best_version run_preseed]].freeze
      YUM_STEPS = %i[check_updates parse_updates error_level update_command best_version available_versions].freeze
      PIP = [{}, %i[pip_version parse best_version available_versions get_install_command_options]].freeze
      MANAGERS = { dpkg: DPKG, apt: APT, rpm: [{ rpm: 'rpm' }, %i[nosignature nodigest nevra_to_hash]],
                   yum: [{ cmd: 'yum', rpm: 'rpm' }, YUM_STEPS], dnf: [{ cmd: 'dnf', rpm: 'rpm' }, YUM_STEPS],
                   zypper: [{ zypper: '/usr/bin/zypper', rpm: 'rpm' },
                            %i[list_updates latest_package_version zypper_version best_version]],
                   pip: PIP, pip2: PIP, pip3: PIP }.freeze

      def self.included(made)
        programs, steps = MANAGERS.fetch(made.name, [{}, []])
        made.optional_commands(programs)
        made.inner_steps(programs.keys + steps)
        made.extend(Pip) if steps.equal?(PIP.last)
      end

      # A provider that inherits from pip's names its program.
      module Pip
        def cmd
          [engine_name]
        end

        def provider_command
          cmd.map do |program|
            which(program)
          end.compact.first or raise Puppet::Error, "Provider #{name} has no program #{cmd.first}"
        end
      end

      { uninstall: %i[ensure absent], purge: %i[ensure purged], hold: %i[mark hold],
        unhold: %i[mark none] }.each { |method, change| define_method(method) { bring(*change) } }

      def install
        bring(:ensure, resource[:ensure])
      end

      def update
        install
      end

      def query
        found = ask('survey', {}, self.class.holdable? ? %i[ensure mark] : %i[ensure]).first.transform_keys(&:to_sym)
        return if %w[absent purged].include?(found[:ensure])

        found.transform_values do |value|
          Native.symbolic(value)
        end.merge(name: name)
      end

      # What the engine listed has only its name.
      def properties
        @property_hash.clear unless @property_hash[:ensure]
        super
      end

      def latest
        ask('target', { ensure: :latest }, :ensure)&.delete("'") || Array(properties[:ensure]).first
      end

      def insync?(_current)
        ask('target', { ensure: resource[:ensure] }, :ensure).nil?
      end

      %i[install_options uninstall_options].each { |name| define_method(name) { join_options(resource[name]) } }

      private

      def declared(*)
        own = %i[install_options uninstall_options].to_h { |name| [name, send(name)] }
        own[:command] = resource.original_parameters[:command] || self.class.provider_command if inherits_pip?
        super.merge(own.compact)
      end

      def inherits_pip?
        self.class.is_a?(Pip) && self.class.name.to_s != self.class.engine_name
      end

      def bring(*)
        super.tap { @property_hash.clear }
      end
    end
  end
end
