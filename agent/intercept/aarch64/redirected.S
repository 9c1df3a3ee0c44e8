/*
 * Stands in for `svc 0`. The trampoline has saved x16, x17 and x30 in 32 bytes of stack, and x17 is
 * the instruction after the `svc`. Returns in w16 whether the call has been made, with its result
 * in x0. No other register changes.
 */

#define WORDS 32
#define VECTORS 176
#define FRAME (VECTORS + 512)

/* Does `operation`, stp or ldp, to all that a C function may change. */
.macro EVERY_REGISTER operation
    \operation x1, x2, [sp, WORDS + 16]
    \operation x3, x4, [sp, WORDS + 32]
    \operation x5, x6, [sp, WORDS + 48]
    \operation x7, x8, [sp, WORDS + 64]
    \operation x9, x10, [sp, WORDS + 80]
    \operation x11, x12, [sp, WORDS + 96]
    \operation x13, x14, [sp, WORDS + 112]
    \operation x15, x18, [sp, WORDS + 128]
.endm

/* The same with st1 or ld1. */
.macro EVERY_VECTOR operation
    add x17, sp, VECTORS
    \operation {v0.2d-v3.2d}, [x17], 64
    \operation {v4.2d-v7.2d}, [x17], 64
    \operation {v8.2d-v11.2d}, [x17], 64
    \operation {v12.2d-v15.2d}, [x17], 64
    \operation {v16.2d-v19.2d}, [x17], 64
    \operation {v20.2d-v23.2d}, [x17], 64
    \operation {v24.2d-v27.2d}, [x17], 64
    \operation {v28.2d-v31.2d}, [x17], 64
.endm

    .text
    .balign 4
    .globl redirected_syscall
    .hidden redirected_syscall
    .type redirected_syscall, %function
redirected_syscall:
    .cfi_startproc
    /* To an unwinder, this was called by the program itself. */
    .cfi_def_cfa sp, 32
    .cfi_register x30, x17
    hint 34 /* bti c */
    sub sp, sp, FRAME
    .cfi_adjust_cfa_offset FRAME
    stp x30, x17, [sp]
    .cfi_rel_offset x30, 8
    mrs x16, nzcv
    stp x16, x0, [sp, 16]
    stp x8, x0, [sp, WORDS]
    EVERY_REGISTER stp
    EVERY_VECTOR st1

    add x0, sp, WORDS
    ldr x1, [sp, 8]
    adrp x2, patched_call
    ldr x2, [x2, :lo12:patched_call]
    blr x2
    and w16, w0, 1

    EVERY_VECTOR ld1
    EVERY_REGISTER ldp
    ldp x17, x0, [sp, 16]
    msr nzcv, x17
    cbz w16, 1f
    ldr x0, [sp, WORDS]
1:  ldp x30, x17, [sp]
    .cfi_register x30, x17
    add sp, sp, FRAME
    .cfi_adjust_cfa_offset -FRAME
    ret
    .cfi_endproc
    .size redirected_syscall, . - redirected_syscall

    .section .note.GNU-stack, "", %progbits
