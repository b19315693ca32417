# frozen_string_literal: true

module Puppet
  # Helpers that every type, parameter and provider includes.
  module Util
    Bunraku::Library.defer(self, :FileType, 'puppet/util/filetype')
    Bunraku::Library.defer(self, :IniConfig, 'puppet/util/inifile')
    Bunraku::Library.defer(self, :RetryAction, 'puppet/util/retry_action')
    Bunraku::Library.defer(self, :SELinux, 'puppet/util/selinux')

    module_function

    def which(program)
      program = program.to_s
      dirs = ENV.fetch('PATH', '').split(File::PATH_SEPARATOR) | %w[/usr/sbin /sbin]
      candidates = Util.absolute_path?(program) ? [program] : dirs.map { |dir| File.absolute_path(program, dir) }
      candidates.find { |path| File.file?(path) && File.executable?(path) }
    end

    def absolute_path?(path, platform = :posix)
      path = path.to_s
      platform == :windows ? path.match?(%r{\A(?:[a-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)}i) : path.start_with?('/')
    end

    def withenv(settings, _platform = nil)
      before = ENV.to_hash
      settings.each { |name, value| ENV[name.to_s] = value&.to_s }
      yield
    ensure
      ENV.replace(before)
    end

    def withumask(mask)
      before = File.umask(mask)
      yield
    ensure
      File.umask(before)
    end

    def get_env(name, _platform = nil)
      ENV.fetch(name, nil)
    end

    def set_env(name, value = nil, _platform = nil)
      ENV[name] = value
    end

    def get_environment(_platform = nil)
      ENV.to_hash
    end

    def uid(user)
      user.to_s.match?(/\A\d+\z/) ? Etc.getpwuid(user.to_i).uid : Etc.getpwnam(user.to_s).uid
    rescue ArgumentError
      nil
    end

    def gid(group)
      group.to_s.match?(/\A\d+\z/) ? Etc.getgrgid(group.to_i).gid : Etc.getgrnam(group.to_s).gid
    rescue ArgumentError
      nil
    end

    def symbolizehash(hash)
      hash.transform_keys { |key| key.is_a?(String) ? key.to_sym : key }
    end

    def uri_encode(text, _options = {})
      URI::DEFAULT_PARSER.escape(text)
    end

    def uri_query_encode(text)
      ERB::Util.url_encode(text)
    end

    def uri_unescape(text)
      URI::DEFAULT_PARSER.unescape(text)
    end

    def uri_to_path(uri)
      Util.uri_unescape(uri.path) if uri.is_a?(URI)
    end

    def path_to_uri(path)
      URI::Generic.build(scheme: 'file', path: Util.uri_encode(path)) if path
    end

    def deterministic_rand_int(seed, limit)
      Random.new(seed).rand(limit)
    end

    def deterministic_rand(seed, limit)
      Util.deterministic_rand_int(seed, limit).to_s
    end

    def create_erb(text)
      ERB.new(text, trim_mode: '-')
    end

    def replace_file(path, default_mode = nil, &block)
      FileSystem.replace_file(path, default_mode, &block)
    end

    def benchmark(*)
      yield
    end
  end
end
