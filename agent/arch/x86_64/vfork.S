/*
 * The child of vfork returns through its parent's stack, so a wrapper may leave no frame there. To
 * get control back in the parent, this one keeps its frame record where vfork_begins() says.
 */
#include <cet.h>

    .text
    .globl vfork
    .type vfork, @function
vfork:
    .cfi_startproc
    _CET_ENDBR
    mov (%rsp), %rdi
    sub $8, %rsp
    .cfi_adjust_cfa_offset 8
    call vfork_begins
    add $8, %rsp
    .cfi_adjust_cfa_offset -8
    test %rdx, %rdx
    jnz 1f
    jmp *%rax

1:  mov %rbp, (%rdx)
    mov (%rsp), %rcx
    mov %rcx, 8(%rdx)
    mov %rdx, %rbp
    .cfi_escape 0x10, 6, 2, 0x76, 0  /* rbp is at 0(%rbp) */
    .cfi_escape 0x10, 16, 2, 0x76, 8 /* the return address is at 8(%rbp) */
    sub $8, %rsp
    .cfi_adjust_cfa_offset 8
    call *%rax
    _CET_ENDBR
    add $16, %rsp
    .cfi_adjust_cfa_offset -16
    push 8(%rbp)
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rip, -8
    mov (%rbp), %rbp
    .cfi_restore %rbp
    mov %eax, %edi
    test %eax, %eax
    jnz vfork_returned
    /* The shadow stack is the parent's too, so the child must leave this call on it. */
    pop %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rcx
    notrack jmp *%rcx
    .cfi_endproc
    .size vfork, . - vfork

    .section .note.GNU-stack, "", @progbits
