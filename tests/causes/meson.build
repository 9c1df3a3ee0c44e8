subdir('known')
subdir('blind')
