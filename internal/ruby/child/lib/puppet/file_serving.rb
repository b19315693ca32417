# frozen_string_literal: true

module Puppet
  module FileServing
    # What a `source` names: a path, a module's file, or an HTTP address. The
    # engine finds it as a file's source, so under an agent the server has the modules.
    class Content
      attr_reader :source

      def self.indirection
        self
      end

      def self.find(source, _options = {})
        found = Bunraku::Engine.call('source.find', source.to_s)
        new(source.to_s, found) if found
      end

      def initialize(source, ftype)
        @source = source
        @ftype = ftype
      end

      def ftype
        @ftype.dup
      end

      # Where the file is on this machine, if it is, and else its address.
      def path
        in_module = source[%r{\Apuppet:///modules/(.+)}, 1]
        return Parser::Files.find_file(in_module) || source if in_module

        source.start_with?('file:') ? Util.uri_unescape(source[%r{\Afile:/*(/.*)}, 1]) : source
      end

      def content
        @content ||= Bunraku::Engine.call('source.read', source).b
      end
    end
    Metadata = Content
  end
end
