foreach folder : ['io', 'processes', 'command', 'sampling', 'stacks', 'locks', 'async', 'profiles', 'counters', 'peers', 'servers']
  subdir(folder)
endforeach
