/* call_on_stack(function, argument, top). A walk from `function` leads back to the first stack. */
    .text
    .globl call_on_stack
    .hidden call_on_stack
    .type call_on_stack, %function
call_on_stack:
    .cfi_startproc
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov x16, x0
    mov x0, x1
    mov sp, x2
    blr x16
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size call_on_stack, . - call_on_stack

    .section .note.GNU-stack, "", %progbits
