# frozen_string_literal: true

module Bunraku
  # Finds and loads the files under the modules' lib folders.
  module Plugins
    class << self
      def start(config)
        @dirs = config['libdirs']
        @roots = @dirs.flat_map { |dir| [dir, File.realpath(dir)] }.uniq.map { |dir| "#{dir}/" }
        @adopted = {}
        @loaded = {}
        $LOAD_PATH.concat(@dirs)
      end

      # The path of the first module's copy of a file such as "puppet/type/x".
      def find(name)
        @dirs.lazy.map { |dir| "#{dir}/#{name}.rb" }.find { |path| File.file?(path) }
      end

      def required(name)
        find(name) or raise MissingFile, "cannot load such file -- #{name}: no module has it, " \
                                         "and bunraku's plugin API does not"
      end

      # Loads a file unless a plugin has already required it.
      def load(path)
        return false if @loaded[path]

        @loaded[path] = true
        require path
      rescue Exception # rubocop:disable Lint/RescueException
        @loaded.delete(path)
        raise
      end

      # Loads a plugin that is found by name, and words a failure as Puppet does.
      def autoload(path)
        load(path)
      rescue StandardError, ScriptError => e
        raise Puppet::Error, "Could not autoload #{path[%r{/lib/(puppet/.*)\.rb\z}, 1]}: #{Failure.explain(e)}"
      end

      # Counts a template, or a fact outside any module, as a plugin.
      def adopt(path)
        @adopted[path] = true
      end

      def own?(path)
        @adopted.key?(path) || path.start_with?(*@roots)
      end

      # Every file of a module that has been loaded so far.
      def loaded
        $LOADED_FEATURES.select { |path| own?(path) }
      end
    end
  end
end
