/* dlsym and dlvsym: see wrappers/dlsym.c. */

.macro ROUTED name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    endbr64
    mov (%rsp), %rcx
    .irp register, rdi, rsi, rdx
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    call binding_route_\name
    .irp register, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    ROUTED dlsym
    ROUTED dlvsym

    .section .note.GNU-stack, "", @progbits
