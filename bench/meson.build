foreach folder : ['io', 'processes', 'command', 'sampling', 'stacks', 'async', 'profiles', 'counters']
  subdir(folder)
endforeach
