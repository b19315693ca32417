class profile::tls {
  file { '/etc/tls.conf':
    path    => "${facts['root']}/etc/tls.conf",
    content => "ssl_protocols TLSv1.2 TLSv1.3;\n",
  }
}
