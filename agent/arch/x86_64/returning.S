/* return_by_jump(result): see returning.h. */
#include <cet.h>

    .section .text.hot, "ax", @progbits
    .globl return_by_jump
    .hidden return_by_jump
    .type return_by_jump, @function
return_by_jump:
    .cfi_startproc
    mov %rdi, %rax
    pop %rcx
    .cfi_def_cfa_offset 0
    .cfi_register %rip, %rcx
    notrack jmp *%rcx
    .cfi_endproc
    .size return_by_jump, . - return_by_jump

    .section .note.GNU-stack, "", @progbits
