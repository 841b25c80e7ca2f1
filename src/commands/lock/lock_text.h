/* The tables of `lock`. */
#pragma once

#include "commands/lock/contention.h"

typedef struct {
    KeyList figures;
    u64 most_rows;         /* 0: all */
    const char *separator; /* NULL: columns are padded */
    bool is_report;        /* which has names first, where `lock contention` has them last */
    bool is_json, omits_heading;
} LockLayout;

void lock_table_write(const Contention *contention, const LockLayout *layout, GString *out);

/* For `lock info`: the threads, or the locks, that the rows are of. */
void lock_list_write(const Contention *contention, GString *out);
