# What other engines' manuals show of their event systems, done with ours.
foreach name, host : lua_hosts
  foreach script : ['conditions', 'observers', 'tables', 'wires']
    test(
      '@0@-reference-@1@'.format(name, script),
      host['program'],
      args: files(script + '.lua'),
      depends: host['module'],
      suite: 'lua',
    )
  endforeach
endforeach
