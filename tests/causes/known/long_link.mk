# Short compilations and a download run side by side, and then one long link runs alone.
program: a.o b.o c.o d.o headers
	step link 550
headers:
	step fetch 80
%.o:
	step compile 25
