/* The child of vfork returns through its parent's stack, so a wrapper may leave no frame there. */
    .text
    .globl vfork
    .type vfork, %function
vfork:
    .cfi_startproc
    stp x29, x30, [sp, #-16]!
    .cfi_adjust_cfa_offset 16
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    bl vfork_begins
    ldp x29, x30, [sp], #16
    .cfi_adjust_cfa_offset -16
    .cfi_restore x29
    .cfi_restore x30
    mov x16, x0
    br x16
    .cfi_endproc
    .size vfork, . - vfork

    .section .note.GNU-stack, "", %progbits
