profile::web::workers: 4
profile::web::db_password: example-tiger-lily
profile::database::max_connections: 200
