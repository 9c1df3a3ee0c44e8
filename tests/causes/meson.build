subdir('known')
