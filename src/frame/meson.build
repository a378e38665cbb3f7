sources += files(
  'cancel.c',
  'each.c',
  'inbox.c',
  'latest.c',
  'pending.c',
  'post.c',
  'restore.c',
  'schedule.c',
  'steering.c',
  'timers.c',
  'update.c',
  'watchers.c',
)
