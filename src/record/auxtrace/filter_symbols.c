#include "record/auxtrace/filter_symbols.h"

#include "base/error.h"
#include "base/file/file.h"
#include "base/text.h"
#include "perfdata/abi.h"
#include "symbols/elf/elf_file.h"
#include "symbols/program/program_open.h"
#include "system/kallsyms.h"

#include <fcntl.h>

enum { MOST_LISTED = 8 };

static bool is_all(FunctionChoice choice)
{
    return str_equal(choice.name, "*");
}

static void add_once(GArray *found, FileRange range)
{
    FOR_EACH(FileRange, earlier, found)
        if (earlier->start == range.start)
            return;
    g_array_append_val(found, range);
}

static void widen(GArray *found, FileRange range)
{
    if (!found->len)
        g_array_append_val(found, range);
    FileRange *all = (FileRange *)found->data;
    *all = (FileRange){.start = MIN(all->start, range.start), .end = MAX(all->end, range.end)};
}

/* All the code is found from the segments, as a stripped file has symbols for little of it. */
static bool search_file(const char *path, FunctionChoice choice, GArray *found, GError **error)
{
    g_autoptr(Program) program =
        program_open(path, &(NamingOptions){.detail = DETAIL_SYMBOLS, .demangle = true}, error);
    if (!program)
        return false;
    FOR_EACH(GElf_Phdr, segment, program->file->segments)
        if (is_all(choice) && segment->p_flags & PF_X)
            widen(found, (FileRange){.start = segment->p_offset,
                                     .end = segment->p_offset + segment->p_filesz});
    u64 offset;
    FOR_EACH(FunctionCopy, function, program->functions)
        if ((str_equal(function->raw, choice.name) ||
             (function->kind != FUNCTION_FRAGMENT && str_equal(function->name, choice.name))) &&
            function->kind != FUNCTION_PLT_STUB && (function->is_global || !choice.is_global) &&
            elf_file_offset_of(program->file, function->entry, &offset))
            add_once(found, (FileRange){.start = offset, .end = offset + function->size});
    return true;
}

/* kallsyms has no sizes, and lists modules' symbols in no order. A function ends at the next
 * symbol, or if it is the last of its module, within a page. */
static bool search_kernel(FunctionChoice choice, GArray *found, GError **error)
{
    g_autoptr(GBytes) listing = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    if (!listing || !kallsyms_host_text_start())
        return fail(
            error, ERROR_PERMISSION,
            "the kernel's addresses are hidden (run perch with sudo, or name a file with @)");
    KallsymsLine line;
    for (Cursor rest = cursor_over(bytes_view(listing), false); kallsyms_next(&rest, &line);) {
        if (!strchr(choice.is_global ? "T" : "tTwW", line.type))
            continue;
        if (is_all(choice))
            widen(found, (FileRange){.start = line.address, .end = line.address + SMALLEST_PAGE});
        else if (bytes_equal_string(line.name, choice.name))
            add_once(found, (FileRange){.start = line.address, .end = UINT64_MAX});
    }
    if (is_all(choice))
        return true;
    for (Cursor rest = cursor_over(bytes_view(listing), false); kallsyms_next(&rest, &line);)
        FOR_EACH(FileRange, range, found)
            if (line.address > range->start)
                range->end = MIN(range->end, line.address);
    FOR_EACH(FileRange, range, found)
        if (range->end == UINT64_MAX)
            range->end = range->start + SMALLEST_PAGE;
    return true;
}

static bool fail_ambiguous(const char *place, const char *name, const GArray *found, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(found->len, MOST_LISTED); i++)
        g_string_append_printf(list, "%s#%u at 0x%" PRIx64, i ? ", " : "", i + 1,
                               g_array_index(found, FileRange, i).start);
    return fail(error, ERROR_INVALID,
                "%s has %u function%s named '%s' (choose one, as in '%s #1': %s%s)", place,
                found->len, plural(found->len), name, name, list->str,
                found->len > MOST_LISTED ? " ..." : "");
}

bool filter_symbols_find(const char *path, FunctionChoice choice, FileRange *range, GError **error)
{
    g_autoptr(GArray) found = ARRAY_OF(FileRange);
    const char *place = path ?: "the kernel";
    if (!(path ? search_file(path, choice, found, error) : search_kernel(choice, found, error)))
        return false;
    if (!found->len)
        return fail(error, ERROR_NOT_FOUND, "%s has no %sfunction '%s'%s", place,
                    choice.is_global ? "global " : "", choice.name,
                    path ? "" : " (name its file, with ' @ FILE')");
    file_ranges_sort(found);
    if (choice.number ? choice.number > found->len : found->len > 1)
        return fail_ambiguous(place, choice.name, found, error);
    *range = g_array_index(found, FileRange, choice.number ? choice.number - 1 : 0);
    return true;
}
