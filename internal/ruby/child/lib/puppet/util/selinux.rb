# frozen_string_literal: true

module Puppet
  module Util
    # Reads and sets files' labels, where Ruby has the selinux library and it is in force.
    module SELinux
      PARTS = %i[seluser selrole seltype selrange].freeze

      def selinux_support?
        Puppet.features.selinux? && Selinux.is_selinux_enabled == 1
      end

      def get_selinux_current_context(path)
        selinux_label(Selinux.lgetfilecon(path.to_s)) if selinux_support?
      end

      def get_selinux_default_context(path, _ensure = nil)
        selinux_label(Selinux.matchpathcon(path.to_s, File.exist?(path) ? File.lstat(path).mode : 0)) if selinux_support?
      end

      def parse_selinux_context(part, context)
        context.split(':', PARTS.size)[PARTS.index(part)] unless [nil, 'unlabeled'].include?(context)
      end

      def set_selinux_context(path, value, part = nil)
        return unless selinux_support?

        if part
          value = get_selinux_current_context(path).split(':', PARTS.size).tap do |all|
            all[PARTS.index(part)] = value
          end.join(':')
        end
        Selinux.lsetfilecon(path.to_s, value).zero? or Puppet.warning("Failed to set SELinux context #{value} on #{path}")
      end

      private

      def selinux_label(answer)
        answer[1] unless answer == -1
      end
    end
  end
end
