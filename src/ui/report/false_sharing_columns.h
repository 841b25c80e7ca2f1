/* The columns of c2c's tables, and which of them each table shows. */
#pragma once

#include "ui/report/false_sharing_text.h"
#include "ui/short_name.h"
#include "ui/table/printer.h"

typedef enum {
    END,
    /* Of a cache line. */
    INDEX,
    SHARE_OF_ALL,
    KIND,
    ADDRESS,
    THREADS,
    /* Of a side. */
    SHARE_OF_LINE,
    OFFSET,
    SIZE,
    ACCESS,
    CPUS,
    PID,
    TID,
    COMM,
    DSO,
    CODE,
    SYMBOL,
    SOURCE_FILE,
    SOURCE_LINE,
    DATA_TYPE,
    NODES,
    /* Of either. */
    DATA,
    SAMPLES,
    CONTENDED,
    LOADS,
    STORES,
    LOCKED,
    LOCAL_HITM,
    REMOTE_HITM,
    PEER,
    CYCLES,
} SharingColumn;

typedef struct {
    const Sharing *sharing;
    const SharingLayout *layout;
    TableOutput *output;
    ShortNames *names; /* of the functions in the table of sides, in text */
    bool hides_types;
} SharingTables;

TablePrinter *sharing_lines_printer_new(const SharingTables *tables, const TableStyle *style);
TablePrinter *sharing_sides_printer_new(const SharingTables *tables, const TableStyle *style);
/* For the members of JSON's "totals". */
TablePrinter *sharing_totals_printer_new(const SharingTables *tables);
