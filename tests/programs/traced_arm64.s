// A program whose trace tests/hwtrace/test_coresight.py writes.
        .macro  function name
        .type   \name, %function
\name:
        .endm

        .global _start
function _start
        bl      loop
        svc     0
        nop
        b       _start
        .size   _start, . - _start

function loop
        bl      leaf
        subs    x0, x0, 1
        b.ne    loop
        ret
        .size   loop, . - loop

function leaf
        nop
        nop
        ret
        .size   leaf, . - leaf
