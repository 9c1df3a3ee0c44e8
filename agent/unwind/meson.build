# The table parser stands alone, for its unit test and its fuzzer.
unwind_parser_sources = dwarf_sources + files('cfi.c', 'cfi_program.c', 'expression.c')
unwind_sources = unwind_parser_sources + files(
  'memo.c',
  'module.c',
  'modules.c',
  'origins.c',
  'stack_memory.c',
  'step.c',
  'table.c',
  'unwind.c',
  'walker.c',
)
agent_sources += unwind_sources
