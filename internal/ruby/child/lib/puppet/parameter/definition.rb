# frozen_string_literal: true

module Puppet
  class Parameter
    # The words that the block of newparam is written in.
    module Definition
      attr_reader :name, :required_features
      attr_accessor :metaparam, :doc
      alias desc doc=

      # Each word's block becomes an instance method, so it may call super.
      { munge: :unsafe_munge, unmunge: :unsafe_unmunge, validate: :unsafe_validate }.each do |word, method|
        define_method(word) { |&block| define_method(method, &block) }
      end

      def initvars
        @value_collection = ValueCollection.new
      end

      def value_collection
        initvars unless @value_collection
        @value_collection
      end

      def defaultto(value = nil, &block)
        raise DevError, 'Either a default value or block must be provided' if value.nil? && !block

        define_method(:default, block || proc { value })
      end

      def nodefault
        undef_method(:default) if method_defined?(:default)
      end

      def sensitive(value = nil, &block)
        define_method(:is_sensitive, block || proc { value })
      end

      def isnamevar
        @isnamevar = isrequired
      end

      def isnamevar?
        @isnamevar
      end

      def isrequired
        @required = true
      end

      def required?
        @required
      end

      def required_features=(features)
        @required_features = Array(features).flatten.map { |feature| feature.to_s.downcase.to_sym }
      end

      def newvalues(*names)
        value_collection.newvalues(*names)
      end

      def aliasvalue(name, other)
        value_collection.aliasvalue(name, other)
      end

      def format_value_for_display(value)
        Bunraku::Engine.call('display', value)
      end
    end
  end
end
