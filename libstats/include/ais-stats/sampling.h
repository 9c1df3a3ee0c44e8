/*
 * The sampling service: choosing how a running process is sampled, and receiving its samples.
 *
 * A context is one user of one target, which may be the caller's own process. The first user to
 * configure a device fixes its configuration until the last user of it has closed or died.
 *
 * A context's functions may be called from any thread, but not from a buffer's callback, except
 * where noted. A forked child must not use its parent's contexts.
 */
#ifndef AIS_STATS_SAMPLING_H
#define AIS_STATS_SAMPLING_H

#include <ais-stats/rows.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ais_sampling; /* a context */
struct ais_buffer;

/* The id of the CPU, which every target has. */
#define AIS_CPU_DEVICE 0

enum ais_device_kind {
    AIS_DEVICE_CPU = 1,
    AIS_DEVICE_GPU
};

struct ais_device {
    uint32_t id;
    uint32_t kind; /* enum ais_device_kind */
    char name[120];
};

enum ais_method {
    AIS_METHOD_NONE,
    AIS_HOST_TRAP, /* a timer */
    AIS_STOCHASTIC /* a hardware counter */
};

enum ais_unit {
    AIS_NANOSECONDS,
    AIS_CYCLES,
    AIS_INSTRUCTIONS
};

struct ais_configuration {
    uint32_t method; /* enum ais_method */
    uint32_t unit;   /* enum ais_unit */
    uint64_t interval;
};

/* The configurations of one method and unit that a device can be given. */
struct ais_offer {
    uint32_t method;
    uint32_t unit;
    uint64_t min_interval;
    uint64_t max_interval;
    bool power_of_two; /* the interval must be one */
};

/*
 * AIS_NOT_FOUND if the process has no agent; AIS_NOT_PERMITTED if it is another user's. One that is
 * less than two seconds old is given until then to start its agent.
 */
AIS_API enum ais_status ais_sampling_open(int pid, struct ais_sampling **context);

/* Stops the context, destroys its buffers and gives up its configurations. Accepts NULL. */
AIS_API void ais_sampling_close(struct ais_sampling *context);

/*
 * Each function named _sized takes the size of the struct that it fills in, and so serves a client
 * of any release. C and C++ call the inline function after it, which passes that size.
 *
 * These two fill in at most `capacity` entries, and set `count` to how many there are.
 */
AIS_API enum ais_status ais_sampling_devices_sized(struct ais_sampling *context,
                                                   struct ais_device *devices, size_t device_size,
                                                   size_t capacity, size_t *count);

static __inline__ enum ais_status ais_sampling_devices(struct ais_sampling *context,
                                                       struct ais_device *devices, size_t capacity,
                                                       size_t *count)
{
    return ais_sampling_devices_sized(context, devices, sizeof(*devices), capacity, count);
}

/* While some user holds the device there is one offer, whose minimum and maximum are equal. */
AIS_API enum ais_status ais_sampling_query_sized(struct ais_sampling *context, uint32_t device,
                                                 struct ais_offer *offers, size_t offer_size,
                                                 size_t capacity, size_t *count);

static __inline__ enum ais_status ais_sampling_query(struct ais_sampling *context, uint32_t device,
                                                     struct ais_offer *offers, size_t capacity,
                                                     size_t *count)
{
    return ais_sampling_query_sized(context, device, offers, sizeof(*offers), capacity, count);
}

/*
 * Holds a device with a configuration. Its samples go to `buffer`, which serves no other device,
 * or with NULL only to the target's profile. The context must be stopped.
 *
 * AIS_BUSY, and only that, means that another user holds a different configuration: the message
 * names it. AIS_UNSUPPORTED means that no offer covers this one.
 */
AIS_API enum ais_status ais_sampling_configure(struct ais_sampling *context, uint32_t device,
                                               const struct ais_configuration *configuration,
                                               struct ais_buffer *buffer);

/* Between these two the target samples as configured, and the buffers receive the records. */
AIS_API enum ais_status ais_sampling_start(struct ais_sampling *context);
AIS_API enum ais_status ais_sampling_stop(struct ais_sampling *context);

/* What a device is doing. A target hears of a change at its next sample or I/O call. */
struct ais_device_state {
    size_t size; /* set it to sizeof(struct ais_device_state) */
    bool acknowledged;
    struct ais_configuration in_effect;
    char note[256]; /* why that is not what was asked for; else "" */
};

AIS_API enum ais_status ais_sampling_state(struct ais_sampling *context, uint32_t device,
                                           struct ais_device_state *state);

/*
 * Reads what people type. `method` is "host-trap" or "timer"; "stochastic" or "cycles"; or
 * "instructions". `interval` is a time or a rate for a timer ("500us", "1.5ms", "2kHz"), else a
 * count ("2M"). Either may be NULL for its default.
 */
AIS_API enum ais_status ais_configuration_parse(const char *method, const char *interval,
                                                struct ais_configuration *configuration);

/* One frame of a record's stack. It is good until the context is closed. */
struct ais_stack {
    const struct ais_stack *caller; /* NULL for the outermost */
    uint32_t kind;                  /* enum ais_frame_kind */
    const char *module;             /* the binary or script; "" for anonymous memory */
    uint64_t address;               /* in the module's own terms; for an interpreter, the line */
};

struct ais_record {
    uint64_t time_ns;   /* since the epoch */
    uint64_t weight_ns; /* the time that it stands for; 0 if unknown */
    uint64_t pc;
    const struct ais_stack *stack; /* the innermost frame; NULL if the target had no room for it */
    uint32_t device;
    uint32_t thread; /* the tid; on a GPU, the wave */
    uint32_t cpu;    /* on a GPU, the hardware id */
    uint32_t workgroup[3];
    uint64_t execution_mask;
};

/* The strings are good until the context is closed. */
struct ais_symbol {
    const char *function; /* the innermost at that address, which may have been inlined */
    const char *source;   /* "" if unknown */
    uint32_t line;        /* 0 if unknown */
    const char *outer;    /* the function that it was inlined into; else the same */
};

/* Names a frame. May be called from a callback. */
AIS_API enum ais_status ais_sampling_symbol_sized(struct ais_sampling *context,
                                                  const struct ais_stack *frame,
                                                  struct ais_symbol *symbol, size_t symbol_size);

static __inline__ enum ais_status ais_sampling_symbol(struct ais_sampling *context,
                                                      const struct ais_stack *frame,
                                                      struct ais_symbol *symbol)
{
    return ais_sampling_symbol_sized(context, frame, symbol, sizeof(*symbol));
}

enum ais_policy {
    AIS_LOSSLESS, /* a full buffer is drained through the callback */
    AIS_DISCARD   /* what does not fit while the callback is behind is dropped */
};

/*
 * Runs on the buffer's own thread, or on one that stops, flushes or destroys it; never twice at
 * once. `lost` is exactly how many records went missing since the last call. The target never
 * waits, so even a lossless buffer loses records if its callback falls a whole ring behind.
 */
typedef void ais_buffer_callback(const struct ais_record *records, size_t count, uint64_t lost,
                                 void *data);

struct ais_buffer_options {
    size_t size;      /* sizeof(struct ais_buffer_options) */
    size_t capacity;  /* in records */
    size_t watermark; /* the callback runs once this many are waiting; 0 for `capacity` */
    enum ais_policy policy;
    ais_buffer_callback *callback;
    void *data;
};

/* The records that the callback gets are `record_size` bytes apart. */
AIS_API enum ais_status ais_buffer_create_sized(struct ais_sampling *context,
                                                const struct ais_buffer_options *options,
                                                size_t record_size, struct ais_buffer **buffer);

static __inline__ enum ais_status ais_buffer_create(struct ais_sampling *context,
                                                    const struct ais_buffer_options *options,
                                                    struct ais_buffer **buffer)
{
    return ais_buffer_create_sized(context, options, sizeof(struct ais_record), buffer);
}

/* Hands the callback every record produced so far, before it returns. */
AIS_API enum ais_status ais_buffer_flush(struct ais_buffer *buffer);

/* Flushes first. The device stays held. Accepts NULL. */
AIS_API enum ais_status ais_buffer_destroy(struct ais_buffer *buffer);

/* How many records the device has produced while the buffer's context was started. A callback may
 * ask. */
AIS_API uint64_t ais_buffer_produced(struct ais_buffer *buffer);

#ifdef __cplusplus
}
#endif
#endif
