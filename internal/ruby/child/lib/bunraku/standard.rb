# frozen_string_literal: true

# Puppet loads much of Ruby's standard library, and plugins use it without a
# `require`. Here each part is loaded when it is first used.
require 'English'

module Bunraku
  # Libraries whose parts can be required on their own.
  module Standard
    @pending = { 'digest' => :Digest, 'json' => :JSON, 'logger' => :Logger, 'net' => :Net, 'openssl' => :OpenSSL,
                 'psych' => :Psych, 'uri' => :URI }

    @replacing = Mutex.new

    # Loads the real method, and removes its stand-in unless that has replaced it. Threads may do so at once.
    def self.replace(owner, name, library)
      require library
      @replacing.synchronize do
        place = owner.method_defined?(name, false) && owner.instance_method(name).source_location
        owner.remove_method(name) if place && place.first == "#{Library::PREFIX}bunraku/standard.rb"
      end
    end

    # Loads the whole before a part. Otherwise the part would autoload the
    # whole when it opens their namespace, and each would need the other.
    def self.prepare(feature)
      constant = feature.include?('/') && @pending.delete(feature[%r{\A[^/]*}])
      Object.const_get(constant) if constant && ![nil, feature].include?(Object.autoload?(constant))
    end
  end
end

Bunraku::Standard::AUTOLOADED = {
  Base64: 'base64', Benchmark: 'benchmark', BigDecimal: 'bigdecimal', CGI: 'cgi/util', CSV: 'csv', Date: 'date',
  DateTime: 'date', Digest: 'digest', ERB: 'erb', Etc: 'etc', FileUtils: 'fileutils', Find: 'find',
  Forwardable: 'forwardable', IPAddr: 'ipaddr', JSON: 'json', Logger: 'logger', Net: 'net/http', Open3: 'open3',
  OpenSSL: 'openssl', OpenStruct: 'ostruct', Pathname: 'pathname', Psych: 'psych', Resolv: 'resolv',
  RbConfig: 'rbconfig', SecureRandom: 'securerandom', Set: 'set', Shellwords: 'shellwords',
  SimpleDelegator: 'delegate', Singleton: 'singleton', Socket: 'socket', StringIO: 'stringio',
  StringScanner: 'strscan', TCPSocket: 'socket', Tempfile: 'tempfile', Timeout: 'timeout', UDPSocket: 'socket',
  SocketError: 'socket', UNIXSocket: 'socket', URI: 'uri', YAML: 'yaml', Zlib: 'zlib'
}.freeze
Bunraku::Standard::AUTOLOADED.each do |constant, library|
  Object.autoload(constant, library) unless Object.const_defined?(constant)
end
Bunraku::Library.defer(Object, :PSON, 'puppet/pson')

# Methods that those libraries add to core classes. Each stands in until the
# first call, which loads the real one.
{
  Kernel => { to_yaml: 'yaml', to_json: 'json', to_pson: 'puppet/pson', Pathname: 'pathname', URI: 'uri',
              BigDecimal: 'bigdecimal', pretty_inspect: 'pp' },
  Enumerable => { to_set: 'set' },
  String => { shellescape: 'shellwords', shellsplit: 'shellwords', parse_csv: 'csv' },
  Array => { shelljoin: 'shellwords', to_csv: 'csv' },
  Time => { iso8601: 'time', xmlschema: 'time', httpdate: 'time', rfc2822: 'time', to_date: 'date' },
  Time.singleton_class => { parse: 'time', strptime: 'time', iso8601: 'time', httpdate: 'time' },
  Dir.singleton_class => { mktmpdir: 'tmpdir', tmpdir: 'tmpdir' }
}.each do |owner, methods|
  methods.each do |name, library|
    next if owner.method_defined?(name)

    owner.define_method(name) do |*args, &block|
      Bunraku::Standard.replace(owner, name, library)
      __send__(name, *args, &block)
    end
    owner.send(:ruby2_keywords, name) if owner.respond_to?(:ruby2_keywords, true)
  end
end

# Ruby's own warnings are off, which would silence a plugin's too. Only Ruby's libraries use the keywords.
module Kernel
  module_function

  def warn(*messages, uplevel: nil, category: nil)
    $stderr.puts(*messages) unless messages.flatten.empty? || uplevel || category # rubocop:disable Style/StderrPuts
  end
end

# Puppet's additions to every object.
class Object
  def meta_def(name, &block)
    define_singleton_method(name, &block)
  end

  def meta_eval(&block)
    singleton_class.instance_eval(&block)
  end

  private

  # Messages are not translated. The copy is for callers that append to it.
  def _(message)
    message.dup
  end

  def n_(singular, plural, count)
    _(count == 1 ? singular : plural)
  end
end
