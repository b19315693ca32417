class profile::base {
  file { 'the folder of the node':
    ensure => directory,
    path   => $facts['root'],
  }
  file { '/etc':
    ensure => directory,
    path   => "${facts['root']}/etc",
  }
  file { '/etc/motd':
    path    => "${facts['root']}/etc/motd",
    content => "${trusted['certname']}, in ${facts['datacenter']}\n",
    mode    => '0644',
    require => File['/etc'],
  }
}
