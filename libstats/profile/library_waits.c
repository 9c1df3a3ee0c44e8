#include "profile/library_waits.h"

#include <string.h>

#include "profile/builder.h"
#include "profile/samples.h"

/* In C. The bindings for Fortran and Python call these. */
// clang-format off
static const char *const mpi_waits[] = {
    "MPI_Init", "MPI_Init_thread", "MPI_Finalize", "MPI_Session_init", "MPI_Session_finalize",
    "MPI_Send", "MPI_Ssend", "MPI_Rsend", "MPI_Recv", "MPI_Mrecv", "MPI_Sendrecv",
    "MPI_Sendrecv_replace", "MPI_Buffer_detach", "MPI_Probe", "MPI_Mprobe", "MPI_Iprobe",
    "MPI_Improbe", "MPI_Wait", "MPI_Waitall", "MPI_Waitany", "MPI_Waitsome", "MPI_Test",
    "MPI_Testall", "MPI_Testany", "MPI_Testsome", "MPI_Barrier", "MPI_Bcast", "MPI_Gather",
    "MPI_Gatherv", "MPI_Scatter", "MPI_Scatterv", "MPI_Allgather", "MPI_Allgatherv",
    "MPI_Alltoall", "MPI_Alltoallv", "MPI_Alltoallw", "MPI_Reduce", "MPI_Allreduce",
    "MPI_Reduce_scatter", "MPI_Reduce_scatter_block", "MPI_Scan", "MPI_Exscan",
    "MPI_Neighbor_allgather", "MPI_Neighbor_allgatherv", "MPI_Neighbor_alltoall",
    "MPI_Neighbor_alltoallv", "MPI_Neighbor_alltoallw", "MPI_Comm_dup", "MPI_Comm_create",
    "MPI_Comm_create_group", "MPI_Comm_split", "MPI_Comm_split_type", "MPI_Comm_accept",
    "MPI_Comm_connect", "MPI_Comm_spawn", "MPI_Comm_disconnect", "MPI_Intercomm_create",
    "MPI_Intercomm_merge", "MPI_Cart_create", "MPI_Cart_sub", "MPI_Graph_create",
    "MPI_Dist_graph_create", "MPI_Dist_graph_create_adjacent", "MPI_Win_create",
    "MPI_Win_create_dynamic", "MPI_Win_allocate", "MPI_Win_allocate_shared", "MPI_Win_free",
    "MPI_Win_fence", "MPI_Win_start", "MPI_Win_complete", "MPI_Win_wait", "MPI_Win_lock",
    "MPI_Win_lock_all", "MPI_Win_unlock", "MPI_Win_unlock_all", "MPI_Win_flush",
    "MPI_Win_flush_all", "MPI_Win_flush_local", "MPI_Win_flush_local_all", NULL};

/* These wait only while they exchange messages. Gathering data into buffers is work. */
static const char *const mpi_file_collectives[] = {
    "MPI_File_open", "MPI_File_close", "MPI_File_sync", "MPI_File_set_view", "MPI_File_set_size",
    "MPI_File_read_all", "MPI_File_read_at_all", "MPI_File_read_ordered", "MPI_File_write_all",
    "MPI_File_write_at_all", "MPI_File_write_ordered", NULL};

/* A copy that is not asynchronous, and a free, first wait for the work that is queued. */
static const char *const gpu_waits[] = {
    "cudaDeviceSynchronize", "cudaThreadSynchronize", "cudaStreamSynchronize",
    "cudaEventSynchronize", "cudaStreamQuery", "cudaEventQuery", "cudaMemcpy", "cudaMemcpy2D",
    "cudaMemcpy3D", "cudaMemcpyPeer", "cudaMemcpyToSymbol", "cudaMemcpyFromSymbol", "cudaFree",
    "cuCtxSynchronize", "cuStreamSynchronize", "cuEventSynchronize", "cuStreamQuery",
    "cuEventQuery", "cuMemcpy", "cuMemcpyDtoH", "cuMemcpyHtoD", "cuMemcpy2D", "cuMemcpy3D",
    "cuMemcpyPeer", "cuMemFree", "hipDeviceSynchronize", "hipCtxSynchronize",
    "hipStreamSynchronize", "hipEventSynchronize", "hipStreamQuery", "hipEventQuery", "hipMemcpy",
    "hipMemcpyWithStream", "hipMemcpyDtoH", "hipMemcpyHtoD", "hipMemcpy2D", "hipMemcpy3D",
    "hipMemcpyPeer", "hipMemcpyToSymbol", "hipMemcpyFromSymbol", "hipFree", NULL};

/* Large counts, versions, and a default stream for each thread. */
static const char *const variants[] = {
    "", "_c", "_v2", "_ptsz", "_ptds", "_v2_ptds", "_spt", NULL};

/* The other lists are of the starts of names. */
static const char *const mpi_messaging[] = {
    "opal_progress", "ompi_request_default_wait", "ompi_coll_base_", "mca_pml_", "MPIR_Wait",
    "MPIC_", "MPIDI_progress", "MPIDI_CH3I_Progress", "MPID_Progress", NULL};

static const char *const openmp_modules[] = {"libgomp", "libomp.", "libomp-", "libiomp", NULL};
static const char *const openmp_functions[] = {
    "GOMP_", "gomp_", "__kmp", "omp_set_lock", "omp_set_nest_lock", NULL};
static const char *const openmp_interface[] = {
    "GOMP_", "GOACC_", "__kmpc_", "__kmp_api_", "kmp_", "omp_", NULL};

/* What an OpenMP runtime calls while it waits. Anything else is the program's, by a tail call. */
static const char *const waiting_primitives[] = {
    "sched_yield", "pthread_cond_", "pthread_mutex_", "syscall", "clock_gettime", "gettimeofday",
    "times", NULL};
// clang-format on

static const char barrier[] = "OpenMP barrier";

static const struct {
    const char *entry;
    struct library_wait wait;
} openmp_waits[] = {
    {"GOMP_barrier", {AIS_TIME_THREAD, barrier}},
    {"GOMP_parallel", {AIS_TIME_THREAD, barrier}},
    {"GOMP_loop_end", {AIS_TIME_THREAD, barrier}},
    {"GOMP_sections_end", {AIS_TIME_THREAD, barrier}},
    {"GOMP_single_copy", {AIS_TIME_THREAD, barrier}},
    {"__kmpc_barrier", {AIS_TIME_THREAD, barrier}},
    {"__kmpc_cancel_barrier", {AIS_TIME_THREAD, barrier}},
    {"__kmpc_fork_", {AIS_TIME_THREAD, barrier}},
    {"__kmpc_reduce", {AIS_TIME_THREAD, barrier}},
    {"__kmpc_end_reduce", {AIS_TIME_THREAD, barrier}},
    {"__kmpc_copyprivate", {AIS_TIME_THREAD, barrier}},
    {"GOMP_taskwait", {AIS_TIME_THREAD, "OpenMP taskwait"}},
    {"GOMP_taskgroup_end", {AIS_TIME_THREAD, "OpenMP taskwait"}},
    {"__kmpc_omp_taskwait", {AIS_TIME_THREAD, "OpenMP taskwait"}},
    {"__kmpc_end_taskgroup", {AIS_TIME_THREAD, "OpenMP taskwait"}},
    {"GOMP_ordered_start", {AIS_TIME_THREAD, "OpenMP ordered"}},
    {"GOMP_loop_ordered_", {AIS_TIME_THREAD, "OpenMP ordered"}},
    {"__kmpc_ordered", {AIS_TIME_THREAD, "OpenMP ordered"}},
    {"GOMP_critical_start", {AIS_TIME_LOCK, "OpenMP critical"}},
    {"GOMP_critical_name_start", {AIS_TIME_LOCK, "OpenMP critical"}},
    {"__kmpc_critical", {AIS_TIME_LOCK, "OpenMP critical"}},
    {"GOMP_atomic_start", {AIS_TIME_LOCK, "OpenMP atomic"}},
    {"omp_set_lock", {AIS_TIME_LOCK, "OpenMP lock"}},
    {"omp_set_nest_lock", {AIS_TIME_LOCK, "OpenMP lock"}},
    {"__kmpc_set_lock", {AIS_TIME_LOCK, "OpenMP lock"}},
    {"gomp_mutex_lock", {AIS_TIME_LOCK, "OpenMP lock"}},
};

/* A frame's function, and the way to its caller. Past the outermost, it is one with no name. */
struct step {
    const struct ais_function *function;
    ais_id frame;
    ais_id caller;
};

static struct step step_at(const struct ais_profile *profile, ais_id id)
{
    static const struct ais_function nowhere = {"", "", AIS_FRAME_MARKER};
    const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, id);

    if (!frame)
        return (struct step){&nowhere};
    return (struct step){location_function(profile, frame->location) ?: &nowhere, id,
                         frame->caller < id ? frame->caller : 0};
}

static bool has_prefix(const char *text, const char *prefix)
{
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && !has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes;
}

/* The entry that `name` is, or is a variant of; or NULL. */
static const char *find_call(const char *name, const char *const *calls)
{
    for (; *calls; calls++) {
        if (!has_prefix(name, *calls))
            continue;
        for (const char *const *variant = variants; *variant; variant++)
            if (strcmp(name + strlen(*calls), *variant) == 0)
                return *calls;
    }
    return NULL;
}

static struct library_wait wait_of_call(const char *name, bool is_messaging)
{
    const char *call = NULL;

    /* These are what is left after a tail call. */
    if (has_prefix(name, "ompi_mpi_finalize"))
        name = "MPI_Finalize";
    name += has_prefix(name, "hip::") ? strlen("hip::") : 0;
    name += has_prefix(name, "PMPI_");
    if (has_prefix(name, "MPI_")) {
        call = find_call(name, mpi_waits);
        if (!call && is_messaging)
            call = find_call(name, mpi_file_collectives);
        return (struct library_wait){call ? AIS_TIME_MPI : AIS_TIME_NONE, call};
    }
    if (has_prefix(name, "cu") || has_prefix(name, "hip"))
        call = find_call(name, gpu_waits);
    return (struct library_wait){call ? AIS_TIME_GPU : AIS_TIME_NONE, call};
}

bool library_call_waits(const struct ais_function *function)
{
    return function->kind == AIS_FRAME_NATIVE && wait_of_call(function->name, true).cause;
}

/* Whether the call runs the program's own code, such as a reduction's operator. */
static bool calls_back(const struct ais_profile *profile, ais_id stack, struct step call)
{
    const char *callers = step_at(profile, call.caller).function->module;

    for (struct step step = step_at(profile, stack); step.frame != call.frame;
         step = step_at(profile, step.caller)) {
        if (step.function->kind == AIS_FRAME_INTERPRETER ||
            (step.function->module == callers && *callers && callers != call.function->module))
            return true;
    }
    return false;
}

/* The outermost call is the program's: a runtime calls its driver, and MPI calls itself. */
static struct library_wait wait_in_call(const struct ais_profile *profile, ais_id stack,
                                        bool is_computing)
{
    struct library_wait found = {0};
    struct step call = {0};
    bool is_messaging = !is_computing;

    for (struct step step = step_at(profile, stack); step.frame;
         step = step_at(profile, step.caller)) {
        if (step.function->kind != AIS_FRAME_NATIVE)
            continue;

        struct library_wait wait = wait_of_call(step.function->name, is_messaging);

        if (wait.cause) {
            found = wait;
            call = step;
        }
        is_messaging = is_messaging || wait.cause == AIS_TIME_MPI ||
                       has_any_prefix(step.function->name, mpi_messaging);
    }
    return found.cause && !calls_back(profile, stack, call) ? found : (struct library_wait){0};
}

bool function_is_openmp(const struct ais_function *function)
{
    return function->kind == AIS_FRAME_NATIVE &&
           (has_any_prefix(basename(function->module), openmp_modules) ||
            has_any_prefix(function->name, openmp_functions));
}

static bool is_system(const struct ais_function *function)
{
    static const char *const modules[] = {"libc.so", "libc-", "libpthread", "[vdso]", NULL};

    return function->kind == AIS_FRAME_MARKER ||
           has_any_prefix(basename(function->module), modules);
}

static struct library_wait wait_of_entry(const char *name)
{
    for (size_t i = 0; i < sizeof(openmp_waits) / sizeof(*openmp_waits); i++)
        if (has_prefix(name, openmp_waits[i].entry))
            return openmp_waits[i].wait;
    /* No entry is left on the stack of a pool's thread, nor after a tail call. */
    return has_any_prefix(name, openmp_interface) ? (struct library_wait){0}
                                                  : (struct library_wait){AIS_TIME_THREAD, barrier};
}

/*
 * The runtime also runs regions and tasks, so only the innermost frames count. Of those, the
 * first that is part of its interface says what was asked of it.
 */
static struct library_wait wait_in_openmp(const struct ais_profile *profile, ais_id stack)
{
    struct step step = step_at(profile, stack);
    const char *callee = NULL, *entry = "";

    for (; step.frame && is_system(step.function); step = step_at(profile, step.caller))
        callee = step.function->kind == AIS_FRAME_MARKER ? callee : step.function->name;
    if (!function_is_openmp(step.function) ||
        (callee && !has_any_prefix(callee, waiting_primitives)))
        return (struct library_wait){0};
    for (; function_is_openmp(step.function); step = step_at(profile, step.caller)) {
        entry = step.function->name;
        if (has_any_prefix(entry, openmp_interface))
            break;
    }
    return wait_of_entry(entry);
}

struct library_wait library_wait_at(const struct ais_profile *profile, ais_id stack,
                                    enum ais_time_cause cause)
{
    if (cause == AIS_TIME_IO || cause == AIS_TIME_FAULT)
        return (struct library_wait){0};

    struct library_wait wait =
        wait_in_call(profile, stack, cause == AIS_TIME_CPU || cause == AIS_TIME_RUN_QUEUE);

    return wait.cause ? wait : wait_in_openmp(profile, stack);
}

bool library_wait_relabel(const struct ais_profile *profile, struct ais_sample *key)
{
    enum ais_time_cause cause = sample_cause(profile, key);
    struct library_wait wait = library_wait_at(profile, key->stack, cause);

    if (!wait.cause || (cause == AIS_TIME_LOCK && key->file))
        return false;
    key->cause = wait.cause;
    key->object = wait.object;
    key->estimated |= cause == AIS_TIME_CPU;
    key->file = key->op ? key->file : 0;
    return true;
}
