foreach folder : ['io', 'processes', 'command', 'sampling', 'stacks', 'locks', 'async', 'profiles', 'counters', 'memory', 'peers']
  subdir(folder)
endforeach
