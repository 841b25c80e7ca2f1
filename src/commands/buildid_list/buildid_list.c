#include "base/file/file.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/input.h"
#include "perfdata/abi.h"
#include "profile/binaries/build_ids.h"
#include "symbols/build_id_list.h"
#include "symbols/elf/elf_file.h"
#include "system/host.h"
#include "system/kallsyms.h"
#include "system/modules.h"
#include "ui/recording/build_id_table.h"
#include "ui/table/printer.h"

#include <fcntl.h>

typedef struct {
    InputSettings input;
    TableFormat format;
    bool only_hit, shows_kernel, shows_kernel_maps;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {'H', "with-hits", NULL, "only the binaries that samples fell in", AT(only_hit), option_flag},
    {'k', "kernel", NULL, "show the running kernel's build id", AT(shows_kernel), option_flag},
    {'m', "kernel-maps", NULL, "list the running kernel and its modules, with their addresses",
     AT(shows_kernel_maps), option_flag},
    {.offset = AT(format), .include = format_options},
    OPTIONS_END,
};

static bool show(Invocation *invocation, TableFormat format, const GArray *records)
{
    g_autoptr(GString) text = g_string_new(NULL);
    TableOutput output = {.format = format, .out = text};
    table_output_open_object(&output, NULL);
    build_id_table_write(records, "builds", 2 * BUILD_ID_MAX, &output);
    table_output_close_object(&output);
    return terminal_write(&invocation->terminal, text);
}

/* `path` is NULL for the running kernel. Text has only the id, as in perf. */
static bool show_one(Invocation *invocation, TableFormat format, BuildId id, const char *path,
                     GError **error)
{
    if (!id.size)
        return fail(error, ERROR_NOT_FOUND, "%s has no build id", path ?: "the running kernel");
    const BuildIdRecord record = {.id = id, .path = path ?: KERNEL_NAME};
    g_autoptr(GArray) records = g_array_append_vals(ARRAY_OF(BuildIdRecord), &record, 1);
    g_autoptr(GString) text = g_string_new(build_id_text(&id).hex);
    return format == TABLE_TEXT
               ? terminal_write(&invocation->terminal, g_string_append_c(text, '\n'))
               : show(invocation, format, records);
}

static Module running_kernel(void)
{
    Module kernel = {.path = KERNEL_NAME, .build_id = host_kernel_build_id()};
    g_autoptr(GBytes) listing = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    KallsymsLine line;
    for (Cursor rest = cursor_over(bytes_view(listing), false);
         !kernel.size && kallsyms_next(&rest, &line);) {
        if (bytes_equal_string(line.name, KERNEL_ANCHOR))
            kernel.start = line.address;
        else if (bytes_equal_string(line.name, "_etext"))
            kernel.size = line.address - kernel.start;
    }
    return kernel;
}

static bool show_kernel_maps(Invocation *invocation, TableFormat format, GError **error)
{
    enum { ID, START, END, PATH, COLUMNS };
    static const TableColumn columns[COLUMNS] = {
        [ID] = {.heading = "", .key = "build_id", .width = -2 * BUILD_ID_MAX},
        [START] = {.heading = "", .key = "start", .width = 16},
        [END] = {.heading = "", .key = "end", .width = 16},
        [PATH] = {.heading = "", .key = "path"}};
    const Module kernel = running_kernel();
    if (!kernel.start)
        return fail(error, ERROR_PERMISSION,
                    "the kernel hides its addresses (run perch with sudo, or use -k for the id)");
    g_autoptr(GArray) maps = modules_loaded();
    modules_identify(maps);
    g_array_prepend_val(maps, kernel);

    g_autoptr(GString) text = g_string_new(NULL);
    TableOutput output = {.format = format, .out = text};
    const char *prefix = format == TABLE_TEXT ? "" : "0x";
    g_autoptr(TablePrinter) printer = printer_new(&output, &(TableStyle){.key = "builds"});
    printer_add_columns(printer, columns, COLUMNS);
    table_output_open_object(&output, NULL);
    printer_begin(printer);
    FOR_EACH(Module, map, maps) {
        g_string_assign(printer_compose(printer, ID), build_id_text(&map->build_id).hex);
        g_string_printf(printer_compose(printer, START), "%s%" PRIx64, prefix, map->start);
        g_string_printf(printer_compose(printer, END), "%s%" PRIx64, prefix,
                        map->start + map->size);
        printer_set_text(printer, PATH, map->path);
        printer_write_row(printer);
    }
    printer_end(printer);
    table_output_close_object(&output);
    return terminal_write(&invocation->terminal, text);
}

/* A pipe has no list of its own. If it has a hardware trace, any of its code may have run. */
static GArray *list(Session *session, bool only_hit)
{
    g_autoptr(GArray) entries = build_ids_list(session, only_hit);
    return !only_hit && session->stats.records[RECORD_AUXTRACE_INFO] &&
                   !session->header->features[FEATURE_BUILD_ID]
               ? build_id_list_of(catalog_binaries(session->catalog))
               : g_steal_pointer(&entries);
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input.session.naming.ignores_jit_dumps = true};
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_allows_only(invocation, "kernel", "csv json", error) ||
        !invocation_allows_only(invocation, "kernel-maps", "csv json", error) ||
        !format_options_check(invocation, "", "", error))
        return false;
    if (settings.shows_kernel_maps)
        return show_kernel_maps(invocation, settings.format, error);
    if (settings.shows_kernel)
        return show_one(invocation, settings.format, host_kernel_build_id(), NULL, error);
    const char *path = settings.input.session.path;
    g_autoptr(ElfFile) binary = path ? elf_file_open(path) : NULL;
    if (binary)
        return show_one(invocation, settings.format, binary->build_id, path, error);

    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    if (!session)
        return false;
    g_autoptr(GArray) entries = list(session, settings.only_hit);
    show(invocation, settings.format, entries);
    return input_finish(invocation, session);
}

static const Example examples[] = {
    {"buildid-list --with-hits", "the binaries that were sampled"},
    {"buildid-list -i ./program", "one binary's build id"},
    {0},
};

const Command command_buildid_list = {
    .name = "buildid-list",
    .summary = "List the build ids of a recording's binaries, or of an ELF file",
    .options = options,
    .run = run,
    .examples = examples,
};
