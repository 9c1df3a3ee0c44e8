agent_sources += files('descriptor_loan.c', 'thread.c')
