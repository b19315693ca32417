# frozen_string_literal: true

module Bunraku
  # The encoding of values between the two processes; wire.go describes it.
  module Wire
    MAX_DEPTH = 500
    CONSTANTS = { nil => 'n', undef: 'n', true => 't', false => 'f', default: 'd' }.freeze

    # One message on its way out. With kept it may name kept values. With lend it may hold
    # symbols and Ruby's other objects: any for :arguments, and for :result those that are lent already.
    Output = Struct.new(:bytes, :lend, :kept)

    class << self
      def dump(value, lend: nil, kept: false)
        Output.new(''.b, lend, kept).tap { |out| write(out, value, 0) }.bytes
      end

      # An object that is lent within the block is itself again if it comes back; see own.go.
      def lending
        before = own.size
        yield
      ensure
        own.slice!(before..)
      end

      # Raises EOFError when the engine has gone.
      def read(input)
        case (tag = input.readchar)
        when 's' then input.read(count(input)).force_encoding(Encoding::UTF_8)
        when 'a' then Array.new(count(input)) { read(input) }
        when 'h' then Array.new(count(input)) { [read(input), read(input)] }.to_h
        when 'i' then input.read(8).unpack1('q>')
        when 'F' then input.read(8).unpack1('G')
        when 'x' then revive(*read(input))
        else CONSTANTS.key(tag)
        end
      end

      private

      def own
        Bunraku.thread_list(:bunraku_own)
      end

      def count(input)
        input.read(4).unpack1('N')
      end

      def write(out, value, depth)
        raise Puppet::Error, "a value is nested more than #{MAX_DEPTH} deep, or contains itself" if depth > MAX_DEPTH

        case value
        when String then write_text(out, value)
        when Array, Hash then write_collection(out, value, depth)
        when nil, true, false, :undef, :default then out.bytes << CONSTANTS[value]
        when Integer then write_integer(out, value)
        when Numeric then out.bytes << ['F', value.to_f].pack('aG')
        else write_other(out, value, depth)
        end
      end

      def write_text(out, text)
        out.bytes << ['s', text.bytesize, text].pack('aNa*')
      end

      def write_collection(out, value, depth)
        number = out.kept && Kept.number_of(value)
        return write_extension(out, ['kept', number], 0) if number

        out.bytes << [value.is_a?(Hash) ? 'h' : 'a', value.size].pack('aN')
        (value.is_a?(Hash) ? value.flatten(1) : value).each { |item| write(out, item, depth + 1) }
      end

      def write_integer(out, number)
        raise Puppet::Error, "#{number} is outside the range of Puppet's Integer" if number.bit_length > 63

        out.bytes << ['i', number].pack('aq>')
      end

      def write_extension(out, parts, depth)
        out.bytes << 'x'
        write(out, parts, depth)
      end

      # What has no counterpart in Puppet's language goes as its text.
      def write_other(out, value, depth)
        return write_extension(out, ['regexp', value.source, value.options & 7], depth) if value.is_a?(Regexp)
        return write_extension(out, [*value.to_wire, true], depth) if out.lend == :result && value.is_a?(Puppet::Resource)
        return write_extension(out, value.to_wire, depth) if value.respond_to?(:to_wire)

        out.lend ? write_own(out, value, depth) : write_text(out, value.to_s)
      end

      def write_own(out, value, depth)
        return write_extension(out, ['symbol', value.to_s], depth) if value.is_a?(Symbol)

        own << value if out.lend == :arguments
        number = own.rindex { |lent| lent.equal?(value) }
        number ? write_extension(out, ['own', value.to_s, number], depth) : write_text(out, value.to_s)
      end

      def revive(kind, *parts)
        case kind
        when 'own' then own.fetch(*parts)
        when 'symbol' then parts.first.to_sym
        when 'keep', 'kept', 'first', 'again' then Kept.public_send(kind, *parts)
        when 'resource' then Puppet::Resource.new(*parts)
        when 'regexp' then Regexp.new(*parts)
        when 'sensitive' then Puppet::Pops::Types::PSensitiveType::Sensitive.new(*parts)
        when 'binary' then Puppet::Pops::Types::PBinaryType::Binary.new(*parts)
        when 'reference' then Puppet::Pops::Types::PResourceType.reference(*parts)
        else Foreign.revive(*parts)
        end
      end
    end
  end
end
