foreach folder : ['io', 'processes', 'sampling', 'stacks', 'async', 'profiles', 'counters']
  subdir(folder)
endforeach
