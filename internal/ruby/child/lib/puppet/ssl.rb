# frozen_string_literal: true

require 'openssl'

module Puppet
  # Whom an HTTPS request trusts, and who it says that it is.
  module SSL
    class SSLError < Puppet::Error; end

    SSLContext = Struct.new(:store, :verify_peer, :client_chain, :private_key) do
      def client_cert
        client_chain&.first
      end

      def secure(http)
        http.use_ssl = true
        http.verify_mode = verify_peer ? OpenSSL::SSL::VERIFY_PEER : OpenSSL::SSL::VERIFY_NONE
        http.cert_store = store
        http.cert = client_cert
        http.key = private_key
      end
    end

    # Makes contexts from the files under ssldir.
    class SSLProvider
      def create_insecure_context
        SSLContext.new(OpenSSL::X509::Store.new, false)
      end

      def create_root_context(cacerts:, crls: [], revocation: Puppet[:certificate_revocation])
        store = OpenSSL::X509::Store.new
        cacerts.each { |certificate| store.add_cert(certificate) }
        crls.each { |list| store.add_crl(list) }
        store.flags = revocation_flags(revocation) if crls.any?
        SSLContext.new(store, true)
      end

      # Trusts the system's authorities and ssl_trust_store too.
      def create_system_context(cacerts:, path: Puppet[:ssl_trust_store], include_client_cert: false)
        context = create_root_context(cacerts: cacerts)
        context.store.set_default_paths
        context.store.add_file(path) if File.size?(path.to_s)
        include_client_cert && File.exist?(Puppet[:hostcert]) ? identified(context) : context
      end

      def load_system_context
        create_system_context(cacerts: authorities, include_client_cert: true)
      end

      # Trusts only the node's own CA, and presents the node's certificate.
      def load_context(**)
        missing = %i[localcacert hostprivkey hostcert].find { |setting| !File.exist?(Puppet[setting]) }
        raise SSLError, "The node has no certificate to connect with: #{Puppet[missing]} is missing" if missing

        identified(create_root_context(cacerts: authorities, crls: read(:hostcrl, OpenSSL::X509::CRL)))
      end

      private

      def authorities
        read(:localcacert, OpenSSL::X509::Certificate)
      end

      def identified(context)
        context.client_chain = read(:hostcert, OpenSSL::X509::Certificate)
        context.private_key = OpenSSL::PKey.read(File.read(Puppet[:hostprivkey]))
        context
      end

      def read(setting, kind)
        text = File.exist?(Puppet[setting]) ? File.read(Puppet[setting]) : ''
        text.scan(/-----BEGIN .+?-----END [^-]+-----/m).map { |block| kind.new(block) }
      end

      def revocation_flags(mode)
        leaf = OpenSSL::X509::V_FLAG_CRL_CHECK
        { 'false' => 0, 'leaf' => leaf }.fetch(mode.to_s, leaf | OpenSSL::X509::V_FLAG_CRL_CHECK_ALL)
      end
    end
  end
end
