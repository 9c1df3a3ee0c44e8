executable('metrics', 'metrics.c', dependencies: [instrument, threads], override_options: ['b_sanitize=none'])
