# Never run. A test puts samples at the labels, with registers of its choice.
    .text
    .globl _start
    .type _start, @function
_start:
at_entry:
    mov 8(%rdi), %rax
after_load:
    add %rax, 16(%rdi,%rsi,4)
after_update:
    lock incl words+4(%rip)
after_lock:
    xchg %al, (%rdi)
after_exchange:
    inc %rax
before_store:
    movups %xmm0, (%rdi)
    lea 8(%rdi), %rax
after_lea:
    nopw (%rdi)
after_nop:
    push %rax
after_push:
    nop
    mov (%rbx), %rbx
after_chase:
    mov %rsi, %rax
    shl $3, %rax
    and $0x18, %eax
    mov (%rdi,%rax), %rax
after_own_index:
    lea words(%rip), %rdx
    mov 8(%rdx), %rdx
after_own_base:
    mov %rsi, %rax
    inc %rsi
    mov (%rdi,%rax), %rax
after_stale_index:
    mov %fs:16, %rax
after_thread_local:
    mov (%rdi), %rax
at_join:
    dec %rcx
    jnz at_join
    jmp at_test
1:  lock incl (%rdi)
at_test:
    test %eax, %eax
    jz 1b
    jmp at_moving_test
1:  add $8, %rdi
    lock incl (%rdi)
at_moving_test:
    test %eax, %eax
    jz 1b
1:  js at_skipped_test
    lock incl (%rdi)
at_skipped_test:
    test %eax, %eax
    jz 1b
    mov table(,%rax,4), %eax
after_table:
    mov table-4(,%rax,4), %eax
after_table_less_one:
    call *(%rdi)
after_call:
    nop
at_copy:
    rep movsb
    ret
    .size _start, . - _start

    .bss
    .balign 64
    .type words, @object
words:
    .zero 64
    .size words, 64
    .type table, @object
table:
    .zero 4096
    .size table, 4096
