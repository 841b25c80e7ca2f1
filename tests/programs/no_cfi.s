# x86-64 code as people write it by hand, with no unwind rules. Each spins for a count in %rdi.
    .text
    .macro function name
    .globl \name
    .type \name, @function
\name:
    .endm
    .macro spin
1:  dec %rdi
    jnz 1b
    .endm

    function plain
    spin
    ret
    .size plain, . - plain

    # It uses the frame pointer's register for something else.
    function pushes
    push %rbp
    push %rbx
    sub $40, %rsp
    mov $1, %ebp
    spin
    add $40, %rsp
    pop %rbx
    pop %rbp
    ret
    .size pushes, . - pushes

    function realigns
    push %rbx
    mov %rsp, %rbx
    sub $100, %rsp
    and $-64, %rsp
    spin
    mov %rbx, %rsp
    pop %rbx
    ret
    .size realigns, . - realigns

    # It calls with no frame of its own.
    function relays
    call pushes
    ret
    .size relays, . - relays

    # It leaves by a jump that no reader can follow, so only its start tells of its frame.
    function dispatches
    push %rbx
    lea 2f(%rip), %rbx
    spin
    jmp *%rbx
2:  pop %rbx
    ret
    .size dispatches, . - dispatches

    # Its stack pointer is kept in a vector register, and its frame is full of return addresses.
    function hides
    movq %rsp, %xmm0
    mov %rsi, %rcx
3:  push decoy(%rip)
    loop 3b
    spin
    movq %xmm0, %rsp
    ret
    .size hides, . - hides

    # A fiber's first function, as in Boost.Context: it returns to a label that no call precedes.
    function start_by_jump
    mov %rsi, %rsp
    lea 4f(%rip), %rax
    push %rax
    jmp *%rdi
4:  xor %edi, %edi
    call _exit@PLT
    hlt
    .size start_by_jump, . - start_by_jump

    # The same, as in many small libraries: it clears the frame pointer and calls.
    function start_by_call
    mov %rsi, %rsp
    xor %ebp, %ebp
    call *%rdi
    ud2
    .size start_by_call, . - start_by_call

    .section .note.GNU-stack, "", @progbits
