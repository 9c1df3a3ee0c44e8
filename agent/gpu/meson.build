agent_sources += files(
  'busy.c',
  'events.c',
  'library.c',
  'lock.c',
  'map.c',
  'nvidia.c',
  'records.c',
  'storage/batch.c',
  'storage/cuda.c',
  'storage/cufile.c',
  'storage/handles.c',
  'storage/hipfile.c',
  'storage/request.c',
  'storage/stream.c',
  'storage/traits.c',
  'storage/transfer.c',
)
agent_exports += files('storage/exports')

if hsa_runtime.found()
  agent_sources += files(
    'activity.c',
    'hsa/agents.c',
    'hsa/claim.c',
    'hsa/code.c',
    'hsa/code_origin.c',
    'hsa/copies.c',
    'hsa/environment.c',
    'hsa/kernels.c',
    'hsa/memory.c',
    'hsa/pcs.c',
    'hsa/queues.c',
    'hsa/refusals.c',
    'hsa/sampler.c',
    'hsa/signals.c',
    'hsa/stamps.c',
    'hsa/table.c',
    'hsa/throttle.c',
    'hsa/tool.c',
    'hsa/work.c',
  )
  agent_exports += files('hsa/exports')
else
  agent_sources += files('hsa/absent.c')
  agent_exports += files('hsa/absent_exports')
endif
