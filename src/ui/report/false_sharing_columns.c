#include "ui/report/false_sharing_columns.h"

#include "ui/report/false_sharing_nodes.h"

static const TableColumn columns[] = {
    [INDEX] = {"Index"},
    [SHARE_OF_ALL] = {"Contended", "percent", .unit = COLUMN_PERCENT},
    [KIND] = {"Kind", "sharing", -1},
    [ADDRESS] = {"Cacheline", "address", .unit = COLUMN_HEX},
    [THREADS] = {"Threads", "threads"},
    [SHARE_OF_LINE] = {"Of line", .unit = COLUMN_PERCENT},
    [OFFSET] = {"Offset", "offset"},
    [SIZE] = {"Size", "size", .null_text = "0"},
    [ACCESS] = {"Access", "access", -1},
    [CPUS] = {"CPUs", "cpus"},
    [PID] = {"Pid", "pid"},
    [TID] = {"Tid:Command", "tid", -1},
    [COMM] = {NULL, "comm"},
    [DSO] = {"Shared Object", "dso", -1},
    [CODE] = {NULL, "code", .unit = COLUMN_HEX},
    [SYMBOL] = {"Symbol", "symbol", -1},
    [SOURCE_FILE] = {NULL, "file"},
    [SOURCE_LINE] = {"Source:Line", "line", -1},
    [DATA_TYPE] = {"Data Type", "data_type", -1},
    [NODES] = {NULL, "nodes", -1},
    [DATA] = {"Data", "data", -1},
    [SAMPLES] = {"Samples", "samples"},
    [CONTENDED] = {NULL, "contended"},
    [LOADS] = {NULL, "loads"},
    [STORES] = {NULL, "stores"},
    [LOCKED] = {NULL, "locked"},
    [LOCAL_HITM] = {"LclHitm", "local_hitm"},
    [REMOTE_HITM] = {"RmtHitm", "remote_hitm"},
    [PEER] = {"Peer", "peer"},
    [CYCLES] = {"Cycles", "load_cycles"},
};

/* Text has its columns in another order than CSV and JSON. */
#define SNOOPS LOCAL_HITM, REMOTE_HITM, PEER, CYCLES
#define TRAFFIC SHARE_OF_ALL, SAMPLES, CONTENDED, LOADS, STORES, LOCKED, SNOOPS
static const SharingColumn line_text[] = {INDEX,  SHARE_OF_ALL, KIND, ADDRESS, SAMPLES,
                                          SNOOPS, THREADS,      DATA, END};
static const SharingColumn side_text[] = {
    SHARE_OF_LINE, OFFSET, SIZE, DATA,        DATA_TYPE, ACCESS, SAMPLES, SNOOPS,
    CPUS,          PID,    TID,  SOURCE_LINE, SYMBOL,    DSO,    NODES,   END};
static const SharingColumn line_keys[] = {ADDRESS, KIND, THREADS, TRAFFIC, END};
static const SharingColumn side_keys[] = {
    OFFSET, SIZE,   DATA,        ACCESS,      CPUS,    PID,       TID,   COMM, DSO,
    CODE,   SYMBOL, SOURCE_FILE, SOURCE_LINE, TRAFFIC, DATA_TYPE, NODES, END};
static const SharingColumn total_keys[] = {TRAFFIC, END};

static TablePrinter *new_table(const SharingTables *tables, const TableStyle *style,
                               const SharingColumn *order)
{
    const Sharing *sharing = tables->sharing;
    const bool is_text = tables->output->format == TABLE_TEXT;
    const bool hides_snoops = is_text && sharing->is_estimate;
    const bool by_code = sharing_splits_by_code(sharing);
    const bool by_tid = sharing_splits_by(sharing, SIDE_BY_TID);
    const bool is_hidden[G_N_ELEMENTS(columns)] = {
        [SIZE] = is_text && !sharing->is_estimate,
        [PID] = !sharing_splits_by(sharing, SIDE_BY_PID) && (is_text || !by_tid),
        [TID] = !by_tid,
        [COMM] = !by_tid,
        [DSO] = !by_code && !sharing_splits_by(sharing, SIDE_BY_BINARY),
        [CODE] = !by_code,
        [SYMBOL] = !by_code,
        [SOURCE_FILE] = !by_code,
        [SOURCE_LINE] = !by_code || (is_text && !tables->layout->shows_source),
        [DATA_TYPE] = !by_code || tables->hides_types,
        [NODES] = !sharing->has_several_nodes && !tables->layout->nodes,
        [LOCAL_HITM] = hides_snoops,
        [REMOTE_HITM] = hides_snoops,
        [PEER] = hides_snoops || (is_text && !sharing->traffic.snoops[SNOOP_PEER]),
        [CYCLES] = hides_snoops,
    };
    TablePrinter *printer = printer_new(tables->output, style);
    for (; *order; order++) {
        TableColumn column = columns[*order];
        if (*order == NODES)
            column.heading = sharing_nodes_heading(sharing, tables->layout->nodes);
        if (!is_hidden[*order])
            printer_add_column(printer, *order, &column);
    }
    return printer;
}

TablePrinter *sharing_lines_printer_new(const SharingTables *tables, const TableStyle *style)
{
    return new_table(tables, style, tables->output->format == TABLE_TEXT ? line_text : line_keys);
}

TablePrinter *sharing_sides_printer_new(const SharingTables *tables, const TableStyle *style)
{
    return new_table(tables, style, tables->output->format == TABLE_TEXT ? side_text : side_keys);
}

TablePrinter *sharing_totals_printer_new(const SharingTables *tables)
{
    TablePrinter *totals = printer_new(tables->output, &(TableStyle){0});
    for (const SharingColumn *id = total_keys; *id; id++)
        printer_add_column(totals, *id, &(TableColumn){.key = columns[*id].key, .group = "totals"});
    return totals;
}
