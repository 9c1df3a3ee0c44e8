#include "python/code.h"

#include "rprof/sampling.h"
#include "unwind/origins.h"

/* The functions of one file share its path. */
static rprof_ref publish_path(struct python_reader *reader)
{
    uint64_t key = memo_mix_text(RPROF_TEXT, reader->cpython.path);
    rprof_ref ref;

    if (memo_get(reader->memo, key, &ref, sizeof(ref)))
        return ref;
    ref = writer_text(reader->writer, reader->cpython.path, strlen(reader->cpython.path), NEED_ROW);
    if (ref)
        memo_put(reader->memo, key, &ref, sizeof(ref));
    return ref;
}

/* By its texts, so that code which is compiled again and again has one origin. */
static rprof_ref publish_function(struct python_reader *reader)
{
    struct rprof_origin origin = {
        .kind = RPROF_ORIGIN_INTERPRETER,
        .first_line = cpython_first_line(&reader->cpython),
    };
    rprof_ref ref;

    if (!cpython_code_names(&reader->cpython))
        return 0;

    uint64_t key =
        memo_mix_text(memo_mix_text(origin.first_line, reader->cpython.path), reader->cpython.name);

    if (memo_get(reader->memo, key, &ref, sizeof(ref)))
        return ref;
    origin.path = publish_path(reader);
    origin.name =
        writer_text(reader->writer, reader->cpython.name, strlen(reader->cpython.name), NEED_ROW);
    ref = origin.path && origin.name ? origin_publish(reader->writer, &origin) : 0;
    if (ref)
        memo_put(reader->memo, key, &ref, sizeof(ref));
    return ref;
}

bool code_frame(struct python_reader *reader, const struct cpython_link *link, struct frame *frame)
{
    uint64_t function_key = cpython_code_key(&reader->cpython);
    uint64_t line_key = memo_mix(memo_mix(function_key, link->copy_index), link->instruction);

    if (likely(memo_get(reader->memo, line_key, frame, sizeof(*frame))))
        return frame->origin;

    int32_t line = cpython_line(&reader->cpython, link);

    *frame = (struct frame){0};
    if (line != LINE_HIDDEN) {
        if (!memo_get(reader->memo, function_key, &frame->origin, sizeof(frame->origin)))
            frame->origin = publish_function(reader);
        if (!frame->origin)
            return false;
        frame->address = line;
        memo_put(reader->memo, function_key, &frame->origin, sizeof(frame->origin));
    }
    memo_put(reader->memo, line_key, frame, sizeof(*frame));
    return frame->origin;
}

const struct rprof_origin *script_function(rprof_ref stack)
{
    rprof_ref ref = stack ? ((const struct rprof_frame *)segment_at(stack))->origin : 0;
    const struct rprof_origin *origin = segment_at(ref);

    return ref && origin->kind == RPROF_ORIGIN_INTERPRETER ? origin : NULL;
}

enum cpython_role function_role(const struct rprof_origin *function)
{
    return cpython_role_of(segment_at(function->path), segment_at(function->name));
}
