/* A function with each kind of CFI instruction, including those that compilers seldom write. */
#ifdef FOR_DEBUGGER
    .cfi_sections .debug_frame
#endif
    .text
    .globl _start
_start:
    .cfi_startproc
    .skip 1
    .cfi_def_cfa 7, 16
    .cfi_offset 6, -16
    .cfi_offset 3, 24
    .cfi_register 12, 1
    .skip 1
    .cfi_remember_state
    .cfi_def_cfa_register 6
    .cfi_val_offset 13, -32
    .cfi_val_offset 14, 32
    .skip 1
    .cfi_remember_state
    .cfi_escape 0x10, 15, 2, 0x77, 8 /* expression */
    .cfi_escape 0x16, 3, 3, 0x31, 0x32, 0x22 /* val_expression */
    .cfi_escape 0x0f, 3, 0x77, 8, 0x06 /* def_cfa_expression */
    .cfi_undefined 16
    .skip 1
    .cfi_restore_state
    .cfi_same_value 6
    .cfi_escape 0x2e, 16 /* GNU_args_size */
    .skip 1
    .cfi_restore_state
    .cfi_restore 6
    .cfi_escape 0x05, 16, 4 /* offset_extended */
    .cfi_escape 0x12, 7, 0x7c /* def_cfa_sf */
    .skip 100
    .cfi_escape 0x06, 16 /* restore_extended */
    .cfi_escape 0x13, 0x7a /* def_cfa_offset_sf */
    .skip 300
    .cfi_def_cfa_offset 4096
    .cfi_offset 70, -8
    .skip 1
    .cfi_endproc

handler:
    .cfi_startproc
    .cfi_signal_frame
    .cfi_personality 0x1b, _start
    .cfi_lsda 0x1b, handler
    .skip 2
    .cfi_endproc

    .section .note.GNU-stack, "", %progbits
