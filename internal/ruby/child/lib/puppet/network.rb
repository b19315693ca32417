# frozen_string_literal: true

require 'puppet/http'

module Puppet
  module Network
    # The older way to a connection, whose answers are Net::HTTP's.
    module HttpPool
      # Requests to one site.
      class Connection
        def initialize(host, port, use_ssl, context)
          @site = URI("#{use_ssl ? 'https' : 'http'}://#{host}:#{port}")
          @client = HTTP::Client.new(ssl_context: context)
        end

        %i[get head delete].each do |verb|
          define_method(verb) do |path, headers = {}, options = {}|
            @client.send(verb, @site + path, headers: headers, options: options).nethttp
          end
        end

        %i[post put].each do |verb|
          define_method(verb) do |path, body, headers = {}, options = {}|
            headers = { 'Content-Type' => 'application/x-www-form-urlencoded' }.merge(headers.to_h)
            @client.send(verb, @site + path, body.to_s, headers: headers, options: options).nethttp
          end
        end
      end

      def self.connection(host, port, use_ssl: true, ssl_context: nil)
        Connection.new(host, port, use_ssl, ssl_context)
      end

      def self.http_instance(host, port, use_ssl = true, verify_peer = true) # rubocop:disable Style/OptionalBooleanParameter
        Connection.new(host, port, use_ssl, (SSL::SSLProvider.new.create_insecure_context unless verify_peer))
      end
    end
  end
end
