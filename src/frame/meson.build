sources += files(
  'each.c',
  'inbox.c',
  'latest.c',
  'post.c',
  'schedule.c',
  'timers.c',
  'update.c',
  'watchers.c',
)
