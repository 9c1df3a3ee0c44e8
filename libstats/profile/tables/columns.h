/* Shorthand for describing columns, and the groups of them that several tables have. */
#pragma once

#include "profile/schema.h"

/* A column named after its member. What follows the help text is more of its fields. */
#define COLUMN(row, member, type, rule, ...)                                           \
    {                                                                                  \
#member, offsetof(struct row, member), COLUMN_##type, RULE_##rule, __VA_ARGS__ \
    }

#define COUNT_AT(name, offset, rule, ...)                  \
    {                                                      \
        name, offset, COLUMN_U64, RULE_##rule, __VA_ARGS__ \
    }

#define PART_AT(group, offset, whole, member, rule, ...) \
    COUNT_AT(group "." #member, (offset) + offsetof(struct whole, member), rule, __VA_ARGS__)

#define IO_AT(group, offset, rule, is_optional)                            \
    PART_AT(group, offset, ais_io, ops, rule, "Calls, failed ones too",    \
            .optional = (is_optional)),                                    \
        PART_AT(group, offset, ais_io, bytes, rule, "Bytes transferred"),  \
        PART_AT(group, offset, ais_io, errors, rule, "Calls that failed"), \
        PART_AT(group, offset, ais_io, time_ns, rule, "Time in the calls, summed over threads")

/* The members `read` and `write`. */
#define IO_COLUMNS(row, rule)                               \
    IO_AT("read", offsetof(struct row, read), rule, false), \
        IO_AT("write", offsetof(struct row, write), rule, false)

#define METADATA_AT(group, offset, rule, is_optional)                            \
    PART_AT(group, offset, ais_metadata, ops, rule, "Calls, failed ones too",    \
            .optional = (is_optional)),                                          \
        PART_AT(group, offset, ais_metadata, errors, rule, "Calls that failed"), \
        PART_AT(group, offset, ais_metadata, time_ns, rule,                      \
                "Time in the calls, summed over threads")

#define METADATA_OP(row, name, op, is_optional)                                          \
    METADATA_AT("metadata." name, offsetof(struct row, metadata[(op)-AIS_OP_OPEN]), SUM, \
                is_optional)

/* The member `metadata`, where it has an entry for each operation. */
#define METADATA_COLUMNS(row, is_optional)                      \
    METADATA_OP(row, "open", AIS_OP_OPEN, is_optional),         \
        METADATA_OP(row, "close", AIS_OP_CLOSE, is_optional),   \
        METADATA_OP(row, "stat", AIS_OP_STAT, is_optional),     \
        METADATA_OP(row, "seek", AIS_OP_SEEK, is_optional),     \
        METADATA_OP(row, "sync", AIS_OP_SYNC, is_optional),     \
        METADATA_OP(row, "list", AIS_OP_LIST, is_optional),     \
        METADATA_OP(row, "rename", AIS_OP_RENAME, is_optional), \
        METADATA_OP(row, "unlink", AIS_OP_UNLINK, is_optional)

/* The member `usage`. `counted` is the rule for the fields that only ever grow. */
#define USAGE_COLUMNS(row, counted)                                                               \
    COLUMN(row, usage.user_ns, U64, counted, "CPU time in user mode"),                            \
        COLUMN(row, usage.system_ns, U64, counted, "CPU time in the kernel"),                     \
        COLUMN(row, usage.resident_bytes, U64, LATEST, "Resident memory"),                        \
        COLUMN(row, usage.peak_resident_bytes, U64, MAX, "Peak resident memory of one process"),  \
        COLUMN(row, usage.minor_faults, U64, counted, "Page faults that needed no I/O"),          \
        COLUMN(row, usage.major_faults, U64, counted, "Page faults that needed I/O"),             \
        COLUMN(row, usage.voluntary_switches, U64, counted, "Times that a thread blocked"),       \
        COLUMN(row, usage.involuntary_switches, U64, counted,                                     \
               "Times that a thread was preempted"),                                              \
        COLUMN(row, usage.storage_read_bytes, U64, counted,                                       \
               "Bytes read from devices, not the cache"),                                         \
        COLUMN(row, usage.storage_write_bytes, U64, counted, "Bytes bound for devices"),          \
        COLUMN(row, usage.syscall_read_bytes, U64, counted, "Bytes read, by the kernel's count"), \
        COLUMN(row, usage.syscall_write_bytes, U64, counted,                                      \
               "Bytes written, by the kernel's count")

#define OP_COLUMN(row) \
    COLUMN(row, op, U32, KEY, "Operation", .value_name = ais_op_name, .limit = AIS_OP_WAIT + 1)

#define CAUSE_COLUMN(row, rule)                                               \
    COLUMN(row, cause, U32, rule, "Cause", .value_name = ais_time_cause_name, \
           .limit = AIS_TIME_UNKNOWN + 1)

#define INTERFACE_COLUMN(row)                                                       \
    COLUMN(row, interface, U32, KEY, "Interface", .value_name = ais_interface_name, \
           .limit = AIS_VIA_GPU_DIRECT_ASYNC + 1)

/* For a table that sealing fills. */
bool always_derived(const void *row);

extern const struct schema process_schemas[];
extern const struct schema file_schemas[];
extern const struct schema stack_schemas[];
extern const struct schema wait_schemas[];
extern const struct schema log_schemas[];
extern const struct schema memory_schemas[];
extern const struct schema verdict_schemas[];
