foreach folder : ['loader', 'client', 'sampling', 'counters', 'gpu']
  subdir(folder)
endforeach
