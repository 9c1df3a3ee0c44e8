/* The sections of the text report. Each writes nothing if it has nothing to say. */
#pragma once

#include "text/page.h"

void write_summary(struct page *page);
void write_elapsed_time(struct page *page);
void write_findings(struct page *page);
void write_calls(struct page *page);
void write_threads(struct page *page);
void write_slowest_calls(struct page *page);
void write_bursts(struct page *page);
void write_lines(struct page *page);
void write_memory(struct page *page);
void write_locks(struct page *page);
void write_peers(struct page *page);
void write_gpus(struct page *page);
void write_gpu_storage(struct page *page);
void write_io(struct page *page);
void write_queues(struct page *page);
void write_files(struct page *page);
void write_mounts(struct page *page);
void write_mappings(struct page *page);
void write_open_files(struct page *page);
void write_functions(struct page *page);
void write_counters(struct page *page);
void write_ranks(struct page *page);
void write_processes(struct page *page);
void write_programs(struct page *page);
void write_nodes(struct page *page);
void write_gaps(struct page *page);

/* The head's sentence on where the threads' time went. */
void write_thread_time(struct page *page);

/* "load_batch (loader.c:88)", or with no line "load_batch (libloader.so)". */
const char *site_words(struct page *page, ais_id location);

/* A GPU's PCI address, with its host if there are several. */
const char *gpu_words(struct page *page, ais_id gpu);

/* "sleep", "waiting for a lock". */
const char *cause_words(unsigned cause);
