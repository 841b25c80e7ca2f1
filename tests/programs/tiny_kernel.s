# A kernel with a system call and an interrupt, whose trace tests/hwtrace/test_pt_decoding.py writes.
        .macro  function name
        .global \name
        .type   \name, @function
\name:
        .endm

function _text
        nop
        .size   _text, . - _text

function system_call
        call    handle
        sysretq
        .size   system_call, . - system_call

function interrupt
        call    handle
        iretq
        .size   interrupt, . - interrupt

function handle
        nop
        ret
        .size   handle, . - handle
