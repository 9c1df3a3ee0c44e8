agent_sources += files('allocators.c', 'blocks.c', 'draw.c', 'heap.c', 'holdings.c', 'regions.c', 'table.c')
