/* The tables of `lock`. */
#pragma once

#include "commands/lock/contention.h"
#include "ui/table/table_output.h"

typedef struct {
    KeyList figures;
    u64 most_rows;  /* 0: all */
    bool is_report; /* `lock report` has a name first; `lock contention` has its labels last */
    bool omits_heading;
} LockLayout;

void lock_table_write(const Contention *contention, const LockLayout *layout, TableOutput *output);

/* For `lock info`: the threads, or the locks, that the rows are of. */
void lock_list_write(const Contention *contention, TableOutput *output);
