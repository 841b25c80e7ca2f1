#include "base/ranges/range_overlay.h"
#include "base/text.h"
#include "commands/report/task_list.h"
#include "fields/place_text.h"
#include "ui/table/printer.h"

#include <sys/mman.h>

enum { DEEPEST_INDENT = 64, MAPPING_INDENT = 32 };

enum { PID, TID, PARENT, TREE, COMM, DEPTH, TASK_COLUMNS };
static const TableColumn task_columns[TASK_COLUMNS] = {
    [PID] = {"pid", "pid", 8},
    [TID] = {"tid", "tid", 8},
    [PARENT] = {"ppid", "ppid", 8, .null_text = "-1"},
    [TREE] = {" comm"},
    [COMM] = {.key = "comm"},
    [DEPTH] = {.key = "depth"},
};

enum {
    RANGE,
    START,
    END,
    PERMISSIONS,
    OFFSET_TEXT,
    OFFSET,
    FILE_ID,
    INODE,
    BUILD_ID,
    PATH,
    MAPPING_COLUMNS
};
static const TableColumn mapping_columns[MAPPING_COLUMNS] = {
    [RANGE] = {""},
    [START] = {.key = "start", .unit = COLUMN_HEX},
    [END] = {.key = "end", .unit = COLUMN_HEX},
    [PERMISSIONS] = {"", "permissions"},
    [OFFSET_TEXT] = {""},
    [OFFSET] = {.key = "offset", .unit = COLUMN_HEX},
    [FILE_ID] = {""},
    [INODE] = {.key = "inode"},
    [BUILD_ID] = {.key = "build_id"},
    [PATH] = {"", "path"},
};

static void write_mapping(TablePrinter *printer, const MmapRecord *mmap, Patch part)
{
    const u64 offset = mmap->file_offset + (part.start - mmap->start);
    g_string_printf(printer_compose(printer, RANGE), "%" PRIx64 "-%" PRIx64, part.start, part.end);
    printer_set_unsigned(printer, START, part.start);
    printer_set_unsigned(printer, END, part.end);
    g_string_printf(printer_compose(printer, PERMISSIONS), "%c%c%c%c",
                    mmap->protection & PROT_READ ? 'r' : '-',
                    mmap->protection & PROT_WRITE ? 'w' : '-',
                    mmap->protection & PROT_EXEC ? 'x' : '-', mmap->flags & MAP_SHARED ? 's' : 'p');
    g_string_printf(printer_compose(printer, OFFSET_TEXT), "%08" PRIx64, offset);
    printer_set_unsigned(printer, OFFSET, offset);
    const BuildIdText id = build_id_text(&mmap->build_id);
    if (mmap->build_id.size) {
        printer_set_text(printer, FILE_ID, id.hex);
        printer_set_text(printer, BUILD_ID, id.hex);
    } else {
        printer_set_unsigned(printer, FILE_ID, mmap->inode);
        printer_set_unsigned(printer, INODE, mmap->inode);
    }
    printer_set_text(printer, PATH, mmap->path);
    printer_write_row(printer);
}

/* A mapping hides the parts of older ones that it covers. */
static void write_mappings(TablePrinter *printer, const TaskMapping *newest)
{
    g_autoptr(GPtrArray) mappings = g_ptr_array_new();
    for (; newest; newest = newest->earlier)
        g_ptr_array_add(mappings, (void *)&newest->mmap);
    g_auto(Arena) arena = {0};
    g_autoptr(GTree) overlay = overlay_new();
    for (guint i = mappings->len; i--;) {
        const MmapRecord *mmap = mappings->pdata[i];
        const u64 end = mmap->start + MIN(mmap->size, UINT64_MAX - mmap->start);
        if (end > mmap->start)
            overlay_paint(overlay, &arena, mmap->start, end, mmap);
    }
    printer_begin(printer);
    for (Patch part = {0}; part.end != UINT64_MAX;) {
        part = overlay_find(overlay, part.end);
        if (part.top)
            write_mapping(printer, part.top->item, part);
    }
    printer_end(printer);
}

static void set_task(TablePrinter *printer, const ListedTask *task, u32 depth)
{
    printer_set_signed(printer, PID, task->pid);
    printer_set_signed(printer, TID, task->tid);
    if (task->parent_pid < 0)
        printer_set_null(printer, PARENT);
    else
        printer_set_signed(printer, PARENT, task->parent_pid);
    GString *tree = g_string_append_c(printer_compose(printer, TREE), '|');
    text_repeat(tree, ' ', MIN(depth, DEEPEST_INDENT));
    comm_write(task->comm, task->tid, tree);
    printer_set_text(printer, COMM, task->comm);
    printer_set_unsigned(printer, DEPTH, depth);
}

/* The next in a depth-first walk; NULL at the end. */
static const ListedTask *next_task(const ListedTask *task, u32 *depth)
{
    if (task->first_child) {
        ++*depth;
        return task->first_child;
    }
    for (; task && !task->next; task = task->parent)
        --*depth;
    return task ? task->next : NULL;
}

void task_list_write(const TaskList *list, bool with_mappings, TableOutput *output)
{
    g_autofree char *indent = g_strnfill(MAPPING_INDENT, ' ');
    g_autoptr(TablePrinter) tasks =
        printer_new(output, &(TableStyle){.key = "tasks", .indent = "  ", .heading_indent = "# "});
    printer_add_columns(tasks, task_columns, TASK_COLUMNS);
    g_autoptr(TablePrinter) mappings =
        with_mappings
            ? printer_new(output,
                          &(TableStyle){.key = "mappings", .indent = indent, .parent = tasks})
            : NULL;
    if (mappings)
        printer_add_columns(mappings, mapping_columns, MAPPING_COLUMNS);
    table_output_open_object(output, NULL);
    printer_begin(tasks);
    printer_write_heading(tasks);
    u32 depth = 0;
    for (const ListedTask *task = list->root.first_child; task; task = next_task(task, &depth)) {
        set_task(tasks, task, depth);
        printer_open_row(tasks);
        if (mappings)
            write_mappings(mappings, task->mappings);
        if (!printer_close_row(tasks))
            break;
    }
    printer_end(tasks);
    table_output_close_object(output);
}
