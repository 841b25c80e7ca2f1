program_sources += files(
  'daemon.c',
  'daemon_base.c',
  'daemon_client.c',
  'daemon_config.c',
  'daemon_server.c',
  'daemon_session.c',
)
