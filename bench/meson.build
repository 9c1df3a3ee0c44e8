foreach folder : ['io', 'processes', 'command', 'sampling', 'stacks', 'async', 'profiles', 'counters', 'peers']
  subdir(folder)
endforeach
