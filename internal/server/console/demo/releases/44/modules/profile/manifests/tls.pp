class profile::tls {
  # This release misspells an attribute.
  file { '/etc/tls.conf':
    path   => "${facts['root']}/etc/tls.conf",
    contnt => "ssl_protocols TLSv1.3;\n",
  }
}
