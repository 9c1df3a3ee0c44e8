/*
 * Stands in for a `syscall` instruction, and like it changes only rax, rcx and r11.
 * On entry rcx is the instruction after it, and r11 code that makes the call and goes there.
 */

#define RED_ZONE 128
#define SAVE_HEADER 512

    .text
    .globl redirected_syscall
    .hidden redirected_syscall
    .type redirected_syscall, @function
redirected_syscall:
    .cfi_startproc
    .cfi_def_cfa rsp, 0
    .cfi_register rip, rcx
    endbr64
    lea -RED_ZONE(%rsp), %rsp
    .cfi_adjust_cfa_offset RED_ZONE
    push %rcx
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset rip, 0
    pushfq
    .cfi_adjust_cfa_offset 8
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    .irp register, r11, r9, r8, r10, rdx, rsi, rdi, rax
    push %\register
    .endr
    mov %rsp, %rdi
    mov %rcx, %rsi

    sub redirected_save_bytes(%rip), %rsp
    and $-64, %rsp
    xor %edx, %edx
    mov redirected_components(%rip), %eax
    test %eax, %eax
    jz 1f
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, SAVE_HEADER + 8 * \word(%rsp)
    .endr
    xsave (%rsp)
    jmp 2f
1:  fxsave (%rsp)

2:  call *patched_call(%rip)
    test %al, %al
    jz 3f
    mov 16(%rbp), %rcx
    mov %rcx, -8(%rbp) /* it has been made: go straight on */

3:  xor %edx, %edx
    mov redirected_components(%rip), %eax
    test %eax, %eax
    jz 4f
    xrstor (%rsp)
    jmp 5f
4:  fxrstor (%rsp)

5:  lea -64(%rbp), %rsp
    .irp register, rax, rdi, rsi, rdx, r10, r8, r9, r11, rbp
    pop %\register
    .endr
    .cfi_def_cfa rsp, RED_ZONE + 16
    .cfi_restore rbp
    popfq
    .cfi_adjust_cfa_offset -8
    pop %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register rip, rcx
    lea RED_ZONE(%rsp), %rsp
    .cfi_adjust_cfa_offset -RED_ZONE
    notrack jmp *%r11
    .cfi_endproc
    .size redirected_syscall, . - redirected_syscall

    .section .note.GNU-stack, "", @progbits
