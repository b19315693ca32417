class profile::tls {
  file { '/etc/tls.conf':
    path    => "${facts['root']}/etc/tls.conf",
    content => "ssl_protocols TLSv1.2 TLSv1.3;\n",
  }
  # This release forgot to add the file to the module.
  file { '/etc/dhparam.pem':
    path   => "${facts['root']}/etc/dhparam.pem",
    source => 'puppet:///modules/profile/dhparam.pem',
  }
}
