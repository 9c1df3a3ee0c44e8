/* The child of vfork returns through its parent's stack, so a wrapper may leave no frame there. */
#include <cet.h>

    .text
    .globl vfork
    .type vfork, @function
vfork:
    .cfi_startproc
    _CET_ENDBR
    sub $8, %rsp
    .cfi_adjust_cfa_offset 8
    call vfork_begins
    add $8, %rsp
    .cfi_adjust_cfa_offset -8
    jmp *%rax
    .cfi_endproc
    .size vfork, . - vfork

    .section .note.GNU-stack, "", @progbits
