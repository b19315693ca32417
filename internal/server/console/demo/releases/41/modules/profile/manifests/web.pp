class profile::web (Integer $workers, String $db_password) {
  require profile::base
  contain profile::tls

  file { '/etc/nginx.conf':
    path    => "${facts['root']}/etc/nginx.conf",
    content => epp('profile/nginx.conf.epp', { 'workers' => $workers }),
    mode    => '0644',
  }
  file { '/etc/shop.ini':
    path    => "${facts['root']}/etc/shop.ini",
    content => "[database]\nurl = postgres://shop:${db_password}@db01.example.com/shop\npool = ${$workers * 5}\n",
    mode    => '0600',
    before  => Exec['reload nginx'],
  }
  exec { 'reload nginx':
    command     => '/bin/echo reloaded',
    refreshonly => true,
    subscribe   => [File['/etc/nginx.conf'], Class['profile::tls']],
    notify      => Exec['warm the cache'],
  }
  exec { 'warm the cache':
    command     => '/bin/echo warmed',
    refreshonly => true,
  }
}
