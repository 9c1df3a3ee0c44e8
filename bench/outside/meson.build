benchmark('outside', find_program('outside.py'), args: command, timeout: 900)
