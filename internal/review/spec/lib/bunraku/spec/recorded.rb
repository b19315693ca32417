# frozen_string_literal: true

require 'json'

module Bunraku
  module Spec
    # The recorded facts of many systems: FacterDB's, and those in the user's folders.
    module Recorded
      # One file of facts. It is parsed only if its text could be that of a wanted system.
      class System
        def initialize(path)
          @path = path
        end

        def text
          @text ||= File.read(@path, encoding: 'bom|utf-8')
        end

        def facts
          @facts ||= JSON.parse(text).then { |all| all['values'].is_a?(Hash) && all.key?('name') ? all['values'] : all }
        rescue JSON::ParserError, TypeError
          raise ArgumentError, "#{@path} does not hold a hash of facts in JSON", cause: nil
        end

        def named?(name)
          text.include?("\"#{name}\"") && os_name == name
        end

        # Each fact has a flat name in the files of Facter 2.
        def os_name
          fact('name') || facts['operatingsystem']
        end

        def release
          (fact('release', 'full') || facts['operatingsystemrelease']).to_s
        end

        def hardware
          fact('hardware') || facts['hardwaremodel']
        end

        # Returns nil for facts that do not say, which suit any version.
        def facter_version
          facts['facterversion']&.split('.')&.map(&:to_i)
        end

        # The name that on_supported_os gives it, such as debian-12-x86_64.
        def label
          major = fact('release', 'major') || facts['operatingsystemmajrelease'] || release[/[^.]*/]
          "#{os_name.downcase}-#{major}-#{hardware}"
        end

        private

        def fact(*path)
          facts['os'].dig(*path) if facts['os'].is_a?(Hash)
        end
      end

      class << self
        # The user's come last, and so win among equals.
        def systems
          @systems ||= begin
            paths = [*installed, *own_folders].flat_map do |folder|
              Dir.glob('**/*.{facts,json}', base: folder).sort.map do |name|
                File.join(folder, name)
              end
            end
            if paths.empty?
              raise 'on_supported_os has no facts: install FacterDB (the package or gem facterdb), or give --facts FOLDER'
            end

            paths.map { |path| System.new(path) }
          end
        end

        # The facts of a system from the newest Facter up to a version such as [4, 3], or nil. Release may be nil.
        def find(name, release, hardware, facter)
          @named ||= Hash.new { |known, key| known[key] = systems.select { |system| system.named?(key) } }
          fitting = @named[name].select do |system|
            hardware_fits?(name, system.hardware, hardware) && (release.nil? || release_fits?(name, system.release, release))
          end
          fitting.select! { |system| ((system.facter_version || facter).first(2) <=> facter) <= 0 }
          fitting.reverse.max_by { |system| system.facter_version || [*facter, Float::INFINITY] }
        end

        private

        def own_folders
          ENV.fetch('FACTERDB_SEARCH_PATHS', '').split(File::PATH_SEPARATOR) + Engine.config['fact_folders']
        end

        def installed
          return if ENV.key?('FACTERDB_SKIP_DEFAULTDB')

          on_path = $LOAD_PATH.find { |folder| File.file?(File.join(folder, 'facterdb.rb')) }
          File.join(on_path ? File.dirname(on_path) : Gem::Specification.find_by_name('facterdb').gem_dir, 'facts')
        rescue Gem::LoadError
          nil
        end

        # Some systems have their own word for the usual hardware.
        def hardware_fits?(name, recorded, wanted)
          case name
          when /BSD/i then recorded == 'amd64'
          when /Solaris/i then recorded == 'i86pc'
          when /AIX/i then recorded.to_s.start_with?('IBM,')
          when 'windows' then %w[x86_64 x64].include?(recorded)
          else recorded == wanted
          end
        end

        def release_fits?(name, recorded, wanted)
          return recorded == wanted.sub(/\AServer /i, '') if name == 'windows'
          return recorded.start_with?(wanted.include?('.') ? "#{wanted.delete('.')}00-" : "#{wanted}-") if name.match?(/AIX/i)
          return recorded == '2' if name.match?(/Amazon/i) && wanted == '2'

          recorded.start_with?(wanted.split.first)
        end
      end
    end
  end
end
