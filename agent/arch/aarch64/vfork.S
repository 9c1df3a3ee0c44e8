/*
 * The child of vfork returns through its parent's stack, so a wrapper may leave no frame there. To
 * get control back in the parent, this one keeps its frame record where vfork_begins() says.
 */
    .text
    .globl vfork
    .type vfork, %function
vfork:
    .cfi_startproc
    stp x29, x30, [sp, #-16]!
    .cfi_adjust_cfa_offset 16
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov x0, x30
    bl vfork_begins
    ldp x29, x30, [sp], #16
    .cfi_adjust_cfa_offset -16
    .cfi_restore x29
    .cfi_restore x30
    mov x16, x0
    cbnz x1, 1f
    br x16

1:  stp x29, x30, [x1]
    mov x29, x1
    .cfi_escape 0x10, 29, 2, 0x8d, 0 /* x29 is at [x29] */
    .cfi_escape 0x10, 30, 2, 0x8d, 8 /* x30 is at [x29, #8] */
    /* Walkers take a frame of no size for a loop. */
    sub sp, sp, #16
    .cfi_adjust_cfa_offset 16
    blr x16
    add sp, sp, #16
    .cfi_adjust_cfa_offset -16
    ldp x29, x30, [x29]
    .cfi_restore x29
    .cfi_restore x30
    cbz w0, 2f
    b vfork_returned
2:  ret
    .cfi_endproc
    .size vfork, . - vfork

    .section .note.GNU-stack, "", %progbits
