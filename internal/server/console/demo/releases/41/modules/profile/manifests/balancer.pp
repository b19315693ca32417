class profile::balancer {
  require profile::base

  # It lacks a guard such as "unless", so it changes on every run.
  exec { 'fetch the block list':
    command => '/bin/echo fetched',
  }
}
