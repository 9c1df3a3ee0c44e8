# A chain of three downloads sets the length. The compilations beside it use all of the CPU time.
all: third a.o b.o c.o
first:
	step fetch 300
second: first
	step fetch 300
third: second
	step fetch 300
%.o:
	step compile 15
