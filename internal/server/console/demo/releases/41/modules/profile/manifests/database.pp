class profile::database (Integer $max_connections) {
  require profile::base

  file { '/etc/postgresql.conf':
    path    => "${facts['root']}/etc/postgresql.conf",
    content => "max_connections = ${max_connections}\nshared_buffers = 2GB\nwal_level = replica\n",
    mode    => '0640',
  }
}
