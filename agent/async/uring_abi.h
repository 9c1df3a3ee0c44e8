/* The parts of the kernel's interface that are newer than the oldest liburing 2.x's headers. */
#pragma once

#include <liburing.h>

enum {
    URING_OP_SOCKET = 45,
    URING_OP_COMMAND = 46,
    URING_OP_SEND_ZERO_COPY = 47,
    URING_OP_SENDMSG_ZERO_COPY = 48,
    URING_OP_READ_MULTISHOT = 49,
    URING_OP_INSTALL_FD = 54,
    URING_OP_RECV_ZERO_COPY = 58,
    URING_OP_READV_FIXED = 60,
    URING_OP_WRITEV_FIXED = 61,
    URING_OP_NOP128 = 63,
    URING_OP_COMMAND128 = 64,
};

enum {
    URING_SETUP_SQE128 = 1 << 10,
    URING_SETUP_CQE32 = 1 << 11,
    URING_SETUP_NO_MMAP = 1 << 14,
    URING_SETUP_REGISTERED_FD_ONLY = 1 << 15,
    URING_SETUP_NO_SQARRAY = 1 << 16,
    URING_SETUP_CQE_MIXED = 1 << 18,
    URING_SETUP_SQE_MIXED = 1 << 19,
    URING_SETUP_SQ_REWIND = 1 << 20,

    URING_ENTER_SQ_WAIT = 1 << 2,
    URING_ENTER_EXTENDED = 1 << 3,
    URING_ENTER_REGISTERED_RING = 1 << 4,
    URING_SQE_SKIP_SUCCESS = 1 << 6,
    URING_RECV_MULTISHOT = 1 << 1,
    URING_SEND_VECTORIZED = 1 << 5,
    URING_RECVMSG_HEADER_BYTES = 16,
    URING_SLOT_ANY = -1,
    URING_SLOT_UNCHANGED = -2,

    URING_CQE_MORE = 1 << 1,
    URING_CQE_NOTIFICATION = 1 << 3,
    URING_CQE_PADDING = 1 << 5,
    URING_CQE_DOUBLE = 1 << 15,
};

enum {
    URING_REGISTER_FILES2 = 13,
    URING_REGISTER_FILES_UPDATE2 = 14,
    URING_REGISTER_RING_FDS = 20,
    URING_UNREGISTER_RING_FDS = 21,
    URING_REGISTER_RESIZE = 33,
    URING_REGISTER_OPCODE_MASK = INT32_MAX, /* the top bit says that the ring is a registered one */
};

/* How the arguments of several registrations begin. */
struct uring_resource {
    uint32_t number; /* an offset, or a count */
    uint32_t flags;
    uint64_t data;
    uint64_t more_data;
    uint32_t count;
};

struct uring_wait_argument {
    const void *mask;
    uint64_t rest[2];
};

/* Where the program put a ring of its own: the last field of io_sqring_offsets, or of its twin. */
static inline void *uring_user_address(const void *offsets)
{
    void *address;

    __builtin_memcpy(&address, (const char *)offsets + 32, sizeof(address));
    return address;
}
