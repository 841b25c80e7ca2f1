/* The tables and summaries of `kmem stat`. */
#pragma once

#include "commands/kmem/allocations.h"
#include "ui/table/table_output.h"

typedef struct {
    bool is_shown;
    KeyList order;
    u64 most_rows; /* 0: all */
} KmemTable;

typedef struct {
    KmemTable by_site, by_address;
    bool only_live, shows_addresses;
} KmemLayout;

/* The rows are from allocator_rows, or NULL if their table is not shown. In JSON, the allocator is
 * a member of an object that is open. */
void allocator_write(const Allocator *allocator, const GPtrArray *by_site,
                     const GPtrArray *by_address, const KmemLayout *layout, TableOutput *output);
