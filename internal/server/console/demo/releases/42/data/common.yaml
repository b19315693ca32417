profile::web::workers: 8
profile::web::db_password: example-moon-orchid
profile::database::max_connections: 400
