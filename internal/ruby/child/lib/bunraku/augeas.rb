# frozen_string_literal: true

module Bunraku
  # Augeas compiles all its lenses as it opens, only to list their transforms in /augeas/load. That takes a
  # third of a second for each resource. Here the list comes from the engine's cache (see augeas.go), and a
  # lens is compiled when it is needed. The tree is the same.
  module LazyLenses
    # Where a lens is tried out.
    SCRATCH = '/bunraku'

    # Stands in front of Augeas.open.
    module Opening
      def open3(root, load_path, flags)
        folders = LazyLenses.search_path(load_path, flags) or return super
        sources = LazyLenses.sources(folders) or return super
        transforms = Engine.call('augeas.transforms', folders, sources)
        return super.tap { |augeas| LazyLenses.keep(augeas, folders, sources) } unless transforms

        super(root, load_path, flags | Augeas::NO_MODL_AUTOLOAD).extend(Handle).tap { |augeas| augeas.bunraku_list(transforms) }
      end
    end

    # An open Augeas that has the transforms, and not yet their modules.
    module Handle
      def bunraku_list(transforms)
        @bunraku_uncompiled = transforms.map(&:first)
        transforms.each do |name, *children|
          defnode('bunraku', "/augeas/load/#{name}", nil)
          children.each_slice(2) { |label, value| set_internal("$bunraku/#{label}[last()+1]", value) }
        end
        defvar('bunraku', nil)
      end

      %i[load save].each do |name|
        define_method(name) do
          bunraku_compile(match('/augeas/load/*/lens').map { |path| get(path).to_s.delete_prefix('@') })
          super()
        end
      end

      # These can name any lens. Some are only in later releases of the library.
      (%i[srun text_store text_retrieve load_file preview] & Augeas.instance_methods).each do |name|
        define_method(name) do |*args|
          bunraku_compile(@bunraku_uncompiled)
          super(*args)
        end
      end

      private

      # Augeas finds a transform's module only among those that it has. Asking for any lens of one has it compiled.
      def bunraku_compile(modules)
        needed = @bunraku_uncompiled & modules
        return if needed.empty?

        @bunraku_uncompiled -= needed
        litter = exists('/augeas/text') ? "/augeas/text#{SCRATCH}" : '/augeas/text'
        store = Augeas.instance_method(:text_store).bind(self)
        needed.each { |name| store.call("#{name}.bunraku_none", '/augeas/version', SCRATCH) }
        rm(litter)
      end
    end

    class << self
      # The folders in which Augeas would look for lenses, or nil if it has to open in its own way.
      def search_path(load_path, flags)
        return unless Engine.reachable? && flags.is_a?(Integer) && !ENV.key?('AUGEAS_LENS_LIB')

        deciding = Augeas::NO_LOAD | Augeas::NO_MODL_AUTOLOAD | Augeas::TYPE_CHECK | Augeas::NO_STDINC
        own = load_path.to_s.split(':').reject(&:empty?)
        # Augeas takes each folder for a pattern.
        return unless flags & deciding == Augeas::NO_LOAD && own.all? { |folder| folder.match?(%r{\A/[^*?\[\\]*\z}) }

        own + installed[:folders] if installed[:folders]
      end

      def sources(folders)
        digest = Engine.call('augeas.sources', folders, installed[:version], ENV.to_h)
        digest unless digest.empty?
      end

      # Keeps nothing if a lens changed while Augeas was reading them. The cache holds only UTF-8.
      def keep(augeas, folders, sources)
        transforms = augeas.match('/augeas/load/*').map do |path|
          [augeas.label(path), *augeas.match("#{path}/*").flat_map { |child| [augeas.label(child), augeas.get(child)] }]
        end
        return unless sources(folders) == sources && transforms.flatten.all? { |text| utf8?(text) }

        Engine.call('augeas.keep', folders, sources, transforms)
      end

      private

      def utf8?(text)
        text.dup.force_encoding(Encoding::UTF_8).valid_encoding?
      end

      # Augeas says where its own lenses are only when it names one, as it does in an error.
      def installed
        @installed ||= Augeas.open('/', nil, Augeas::NO_MODL_AUTOLOAD) do |augeas|
          augeas.text_store('Sep.space', '/augeas/version', SCRATCH)
          folder = augeas.get("/augeas/text#{SCRATCH}/error/lens").to_s[%r{\A(/.*/augeas/lenses)/dist/sep\.aug:}, 1]
          { version: augeas.get('/augeas/version'), folders: folder && [folder, "#{folder}/dist"] }
        end
      end
    end

    Augeas.singleton_class.prepend(Opening) if %i[text_store label].all? { |name| Augeas.method_defined?(name) }
  end
end
