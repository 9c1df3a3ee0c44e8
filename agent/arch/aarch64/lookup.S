/* dlsym and dlvsym: see wrappers/dlsym.c. */

.macro ROUTED name
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
    hint 34 /* bti c */
    stp x2, x30, [sp, -32]!
    .cfi_adjust_cfa_offset 32
    .cfi_rel_offset x30, 8
    stp x0, x1, [sp, 16]
    mov x3, x30
    bl binding_route_\name
    mov x16, x0
    ldp x0, x1, [sp, 16]
    ldp x2, x30, [sp], 32
    .cfi_adjust_cfa_offset -32
    .cfi_restore x30
    br x16
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    .balign 4
    ROUTED dlsym
    ROUTED dlvsym

    .section .note.GNU-stack, "", %progbits
