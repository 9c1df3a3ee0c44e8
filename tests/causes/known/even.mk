# Healthy: equal compilations, side by side.
all: a.o b.o c.o d.o e.o f.o g.o h.o
%.o:
	step compile 50
