/* The values in system calls' structures, written as strace writes them. */
#pragma once

#include "base/cursor.h"
#include "events/syscalls/data_type.h"

typedef struct {
    bool swap;
    u32 word_size;
    bool shows_numbers; /* in place of the names of flags and constants */
} ValueStyle;

/* `bytes` has the whole value. The type's kind is neither a structure, a pointer nor DATA_BYTES. */
void scalar_write(const DataType *type, Bytes bytes, const ValueStyle *style, GString *out);

/* Untrusted bytes as the contents of a C string. Those in `also_escaped` are written in octal. */
void bytes_write_escaped(Bytes bytes, const char *also_escaped, GString *out);
void bytes_write_quoted(Bytes bytes, GString *out);
