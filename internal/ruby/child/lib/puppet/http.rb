# frozen_string_literal: true

require 'net/http'
require 'puppet/ssl'

module Puppet
  # The client behind Puppet.runtime[:http], and its errors.
  module HTTP
    class HTTPError < Puppet::Error; end
    %i[ConnectionError RouteError ProtocolError SerializationError TooManyRedirects].each do |name|
      const_set(name, Class.new(HTTPError))
    end

    # Carries an answer that its caller could not use.
    class ResponseError < HTTPError
      attr_reader :response

      def initialize(response)
        super(response.reason)
        @response = response
      end
    end

    # An answer. Its body is read when it is first asked for.
    class Response
      attr_reader :url, :nethttp

      def initialize(nethttp, url)
        @nethttp = nethttp
        @url = url
      end

      { reason: :message, body: :body, read_body: :read_body, each_header: :each_header, :[] => :[] }.each do |name, method|
        define_method(name) { |*args, &block| nethttp.send(method, *args, &block) }
      end

      def code
        nethttp.code.to_i
      end

      def success?
        nethttp.is_a?(Net::HTTPSuccess)
      end
    end

    # The proxy that the environment names, or else the settings.
    module Proxy
      class << self
        # A Net::HTTP for an address, not yet connected.
        def proxy(url)
          via = address unless no_proxy?(url)
          Net::HTTP.new(url.hostname, url.port, *via || [nil]).tap do |http|
            http.open_timeout = Puppet[:http_connect_timeout]
            http.read_timeout = Puppet[:http_read_timeout]
          end
        end

        def no_proxy?(url)
          exempt = ENV.values_at('no_proxy', 'NO_PROXY').compact.first || Array(Puppet[:no_proxy]).join(',')
          exempt.strip == '*' || !URI::Generic.use_proxy?(url.hostname, nil, url.port, exempt.delete('*'))
        end

        private

        def address
          named = ENV.values_at('http_proxy', 'HTTP_PROXY').find { |text| !text.to_s.empty? }
          return URI(named).then { |url| [url.hostname, url.port, url.user, url.password] } if named

          parts = %i[host port user password].map { |part| Puppet["http_proxy_#{part}"].then { |set| set unless set == 'none' } }
          parts if parts.first
        end
      end
    end

    # Makes requests. It follows redirects, and takes credentials to no other site.
    class Client
      REDIRECTS = [301, 302, 307, 308].freeze
      MOST_REDIRECTS = 10

      def initialize(ssl_context: nil, **)
        @ssl_context = ssl_context
      end

      %w[get head delete].each do |verb|
        define_method(verb) { |url, **details, &block| request(verb, url, nil, details, &block) }
      end

      %w[post put].each do |verb|
        define_method(verb) do |url, body, **details, &block|
          raise ArgumentError, "'#{verb}' requires a string 'body' argument" unless body.is_a?(String)
          unless details[:headers].to_h.keys.any? { |name| name.to_s.casecmp?('content-type') }
            raise ArgumentError, "'#{verb}' requires a 'content-type' header"
          end

          request(verb, url, body, details, &block)
        end
      end

      # No connection outlasts its request, so there is nothing to do.
      def close; end

      private

      def request(verb, url, body, details, &block)
        options = details[:options].to_h
        first = url = with_query(url, details[:params].to_h)
        (0..options.fetch(:redirect_limit, MOST_REDIRECTS)).each do
          message = build(verb, url, body, details[:headers].to_h, options[:basic_auth])
          %w[Authorization Cookie].each { |name| message.delete(name) } unless site(url) == site(first)
          response = exchange(url, message, options, &block)
          return response unless REDIRECTS.include?(response.code)

          url += response['location'] || raise(ProtocolError, 'Location response header is missing')
        end
        raise TooManyRedirects, "Too many HTTP redirections for #{site(url)}"
      end

      def with_query(url, params)
        pairs = params.compact.flat_map do |name, values|
          Array(values).map do |value|
            "#{name}=#{Util.uri_query_encode(value.to_s)}"
          end
        end
        URI(url).dup.tap { |copy| copy.query = pairs.join('&') if pairs.any? }
      end

      def build(verb, url, body, headers, account)
        own = { 'User-Agent' => "Puppet/#{Puppet.version} (bunraku)", 'X-Puppet-Version' => Puppet.version }
        Net::HTTP.const_get(verb.capitalize).new(url.request_uri, own.merge(headers)).tap do |message|
          message.body = body
          account ||= { user: url.user, password: url.password } if url.password
          message.basic_auth(*account.values_at(:user, :password)) if account
        end
      end

      def exchange(url, message, options)
        http = connect(url, options)
        answer = http.request(message) do |head|
          yield Response.new(head, url) if block_given? && !REDIRECTS.include?(head.code.to_i)
        end
        Response.new(answer, url)
      rescue Timeout::Error, IOError, Errno::ECONNRESET, Net::HTTPBadResponse => e
        raise ConnectionError.new("Request to #{site(url)} failed: #{e.message}", e)
      ensure
        http.finish if http&.started?
      end

      def connect(url, options)
        http = Proxy.proxy(url)
        context(options).secure(http) if url.scheme == 'https'
        http.max_retries = 0
        http.start
      rescue SystemCallError, SocketError, Timeout::Error, OpenSSL::SSL::SSLError => e
        raise ConnectionError.new("Request to #{site(url)} failed: #{e.message}", e)
      end

      def context(options)
        system = options[:include_system_store]
        if system && options[:ssl_context]
          raise HTTPError,
                'The ssl_context and include_system_store parameters are mutually exclusive'
        end

        options[:ssl_context] || (system ? SSL::SSLProvider.new.load_system_context : @ssl_context || Puppet.lookup(:ssl_context))
      end

      def site(url)
        "#{url.scheme}://#{url.host}:#{url.port}"
      end
    end
  end
end
