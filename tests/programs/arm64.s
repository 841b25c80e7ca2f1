// Functions with each kind of arm64 frame. It is never run: tests make up its stack.
    .text
    .macro function name
    .globl \name
    .type \name, %function
\name:
    .endm

    function _start
    .cfi_startproc
    .cfi_undefined x30
    bl outer
    .globl after_outer
after_outer:
    brk 0
    .cfi_endproc
    .size _start, . - _start

    // Its frame record is at the bottom of a large frame, and its return address is signed.
    function outer
    .cfi_startproc
    hint 25
    .cfi_negate_ra_state
    stp x29, x30, [sp, -64]!
    .cfi_def_cfa_offset 64
    .cfi_offset x29, -64
    .cfi_offset x30, -56
    mov x29, sp
    bl no_rules
    .globl after_no_rules
after_no_rules:
    brk 0
    .cfi_endproc
    .size outer, . - outer

    .skip 128
    function no_rules
    stp x29, x30, [sp, -48]!
    mov x29, sp
    bl middle
    .globl after_middle
after_middle:
    brk 0
    .size no_rules, . - no_rules

    function middle
    .cfi_startproc
    str x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x30, -16
    bl leaf
    .globl after_leaf
after_leaf:
    bl imported
    .cfi_endproc
    .size middle, . - middle

    function leaf
    .cfi_startproc
    ret
    .cfi_endproc
    .size leaf, . - leaf

    nop
    function sigreturn
    mov x8, 139
    svc 0
    .size sigreturn, . - sigreturn
