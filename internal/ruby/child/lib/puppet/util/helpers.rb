# frozen_string_literal: true

module Puppet
  # Reads the spellings of true and false that manifests use.
  module Coercion
    def self.boolean_values
      %w[true false yes no]
    end

    def self.boolean(value)
      word = value.to_s.downcase
      raise 'expected a boolean value' unless boolean_values.include?(word)

      %w[true yes].include?(word)
    end
  end

  # The small modules beneath Puppet::Util.
  module Util
    # Empty, so that a type with a provider for macOS loads, and its catalogs compile.
    module Plist; end

    # The kind of machine, which is never Windows.
    module Platform
      module_function

      def windows?
        false
      end

      def solaris?
        false
      end

      def jruby?
        false
      end

      def fips_enabled?
        File.exist?('/proc/sys/crypto/fips_enabled') && File.read('/proc/sys/crypto/fips_enabled').start_with?('1')
      end
    end

    # Looks up one field of an account.
    module POSIX
      LOCALE_ENV_VARS = %w[LANG LC_ALL LC_MESSAGES LANGUAGE LC_COLLATE LC_CTYPE LC_MONETARY LC_NUMERIC LC_TIME].freeze
      USER_ENV_VARS = %w[HOME USER LOGNAME].freeze

      %i[uid gid].each { |name| define_method(name) { |account| Util.send(name, account) } }

      def get_posix_field(database, field, key)
        lookups = %i[gr group].include?(database) ? %i[getgrnam getgrgid] : %i[getpwnam getpwuid]
        Etc.send(lookups[key.is_a?(Integer) ? 1 : 0], key).send(field)
      rescue ArgumentError
        nil
      end
    end
    extend POSIX

    # Runs code as another user.
    module SUIDManager
      class << self
        %i[uid gid euid egid groups].each { |name| define_method(name) { Process.send(name) } }

        def root?
          Process.uid.zero?
        end

        def asuser(user = nil, group = nil)
          return yield unless root? && (user || group)

          before = [Process.euid, Process.egid, Process.groups]
          change_privileges(user, group)
          yield
        ensure
          Process.euid, Process.egid, Process.groups = before if before
        end

        def change_privileges(user = nil, group = nil, permanently = false) # rubocop:disable Style/OptionalBooleanParameter
          account = user && Etc.getpwuid(number(:uid, 'user', user))
          gid = group ? number(:gid, 'group', group) : account&.gid
          change = permanently ? :change_privilege : :grant_privilege
          Process::GID.send(change, gid) if gid && gid != Process.egid
          return if account.nil? || account.uid == Process.euid

          Process.initgroups(account.name, account.gid)
          Process::UID.send(change, account.uid)
        end

        private

        def number(lookup, kind, name)
          Util.send(lookup, name) or raise Error, "Invalid #{kind}: #{name}"
        end
      end
    end

    # Compares files with the diff program.
    module Diff
      module_function

      def diff(old, new)
        Execution.execute([Puppet[:diff] || 'diff', *(Puppet[:diff_args] || '-u').split, old, new], failonfail: false)
      end
    end

    # Digests of texts and files.
    module Checksums
      module_function

      def checksum?(text)
        text.to_s.match?(/\A\{\w{3,10}\}\S+/)
      end

      def sumtype(text)
        text[/\A\{(\w+)\}/, 1]
      end

      def sumdata(text)
        text[/\A\{\w+\}(.+)/, 1]
      end

      %w[md5 sha1 sha256 sha384 sha512].each do |name|
        define_method(name) { |text| Digest.const_get(name.upcase).hexdigest(text) }
        define_method("#{name}_file") { |path| Digest.const_get(name.upcase).file(path).hexdigest }
      end
    end

    # Reads and writes JSON.
    module Json
      class ParseError < StandardError; end

      def self.load(text, options = {})
        JSON.parse(text.respond_to?(:read) ? text.read : text, symbolize_names: options[:symbolize_keys])
      rescue JSON::ParserError => e
        raise ParseError, e.message
      end

      def self.load_file(path, options = {})
        load(File.read(path), options)
      end

      def self.dump(value, options = {})
        options[:pretty] ? JSON.pretty_generate(value) : JSON.generate(value)
      end
    end

    # Reads YAML without making arbitrary objects.
    module Yaml
      class YamlLoadError < Error; end

      def self.safe_load(text, classes = [], path = nil)
        YAML.safe_load(text, permitted_classes: classes, aliases: true, filename: path) || false
      rescue Psych::Exception => e
        raise YamlLoadError, e.message
      end

      def self.dump(value, path)
        FileSystem.write(path, YAML.dump(value), 0o660)
      end

      def self.safe_load_file(path, classes = [])
        safe_load(File.read(path, encoding: 'bom|utf-8'), classes, path)
      end
    end

    # Tells the two ways to write a file's mode.
    module SymbolicFileMode
      def valid_symbolic_mode?(mode)
        mode.to_s.match?(/\A(?:0?[0-7]{1,4}|(?:[ugoa]*[-=+][-=+rstwxXugo]*(?:,|\z))+)\z/)
      end

      def symbolic_mode_to_int(mode, *)
        raise Bunraku::Unsupported, "a way to turn the mode '#{mode}' into a number" unless mode.to_s.match?(/\A[0-7]+\z/)

        mode.is_a?(Numeric) ? mode : mode.to_i(8)
      end

      def normalize_symbolic_mode(mode)
        mode.is_a?(Numeric) ? mode.to_s(8) : mode&.sub(/\A0+(?=\d+\z)/, '')
      end
    end
  end
end
