# frozen_string_literal: true

require 'puppet/type'

module Puppet
  # The parent of a module's property for one part of a file's SELinux label. Its resource has a path.
  class SELFileContext < Property
    include Util::SELinux

    def retrieve
      File.exist?(resource[:path]) ? label_part(get_selinux_current_context(resource[:path])) : :absent
    end

    def retrieve_default_context(part)
      return if resource[:selinux_ignore_defaults] == :true

      parse_selinux_context(part, get_selinux_default_context(resource[:path]))
    end

    # A file has no label where SELinux is off, or its file system keeps none.
    def insync?(current)
      current.nil? || !selinux_support? || super
    end

    def sync
      set_selinux_context(resource[:path], should, name)
      :file_changed
    end

    private

    def label_part(context)
      parse_selinux_context(name, context)
    end
  end
end
