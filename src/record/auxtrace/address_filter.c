#include "record/auxtrace/address_filter.h"

#include "base/error.h"
#include "base/quantity.h"
#include "base/text.h"
#include "record/auxtrace/filter_symbols.h"

#include <errno.h>
#include <stdlib.h>

#define SPACES " \t\n"
#define SEPARATORS SPACES ","

typedef enum { ACTION_FILTER, ACTION_START, ACTION_STOP, ACTION_TRACESTOP, ACTION_COUNT } Action;

static const char *const action_names[] = {"filter", "start", "stop", "tracestop"};

/* A number, unless `function` has a name. */
typedef struct {
    FunctionChoice function;
    u64 number;
} Operand;

typedef struct {
    Action action;
    Operand start, size;
    bool has_size;
    const char *file; /* NULL: the kernel */
} TypedFilter;

typedef struct {
    const char *at;
    GStringChunk *words;
} Scanner;

static const char *take_word(Scanner *scanner, const char *ends)
{
    const char *start = scanner->at + strspn(scanner->at, SPACES);
    scanner->at = start + strcspn(start, ends);
    return g_string_chunk_insert_len(scanner->words, start, scanner->at - start);
}

static bool accept(Scanner *scanner, char mark)
{
    scanner->at += strspn(scanner->at, SPACES);
    const bool is_next = *scanner->at == mark;
    scanner->at += is_next;
    return is_next;
}

static bool take_operand(Scanner *scanner, Operand *operand, GError **error)
{
    const char *word = take_word(scanner, SEPARATORS "/@#");
    if (!*word)
        return fail(error, ERROR_INVALID, "an address, a size or a function is missing");
    if (g_ascii_isdigit(*word))
        return number_parse(word, &operand->number) ||
               fail(error, ERROR_INVALID, "'%s' is not a number", word);
    FunctionChoice *function = &operand->function;
    function->name = word;
    if (!accept(scanner, '#'))
        return true;
    word = take_word(scanner, SEPARATORS "/@");
    function->is_global = str_equal(word, "0") || g_ascii_strcasecmp(word, "g") == 0;
    return function->is_global ||
           g_ascii_string_to_unsigned(word, 10, 1, G_MAXUINT32, &function->number, NULL) ||
           fail(error, ERROR_INVALID, "'#' takes a number, or g for the global function");
}

static bool take_filter(Scanner *scanner, TypedFilter *filter, GError **error)
{
    const char *action = take_word(scanner, SEPARATORS);
    while (filter->action < ACTION_COUNT && !str_equal(action, action_names[filter->action]))
        filter->action++;
    if (filter->action == ACTION_COUNT)
        return fail(error, ERROR_INVALID,
                    "'%s' is not filter, start, stop or tracestop (an address filter looks like "
                    "'filter main @ ./program')",
                    action);
    if (!take_operand(scanner, &filter->start, error))
        return false;
    filter->has_size = accept(scanner, '/');
    if (filter->has_size && !take_operand(scanner, &filter->size, error))
        return false;
    if (accept(scanner, '@'))
        filter->file = take_word(scanner, SEPARATORS);
    return !filter->file || *filter->file ||
           fail(error, ERROR_INVALID, "a file is missing after '@'");
}

/* The range is empty for a single address. */
static bool find_range(const TypedFilter *filter, const char *path, FileRange *range,
                       GError **error)
{
    *range = (FileRange){.start = filter->start.number, .end = filter->start.number};
    if (filter->start.function.name &&
        !filter_symbols_find(path, filter->start.function, range, error))
        return false;
    FileRange last = {.end = range->start + filter->size.number};
    if (filter->size.function.name &&
        !filter_symbols_find(path, filter->size.function, &last, error))
        return false;
    const bool needs_size = filter->action == ACTION_FILTER || filter->action == ACTION_TRACESTOP;
    if (filter->has_size || !needs_size)
        range->end = last.end;
    if (range->end > range->start || !(filter->has_size || needs_size))
        return true;
    return filter->has_size
               ? fail(error, ERROR_INVALID, "the range does not end after its start")
               : fail(error, ERROR_INVALID, "'%s' needs a size here, as in '%s 0x1000 / 0x200'",
                      action_names[filter->action], action_names[filter->action]);
}

/* The drivers refuse these without saying why. `kinds` gathers whether filters have ranges. */
static bool check_driver(const Pmu *pmu, Action action, bool is_range, u64 *kinds, GError **error)
{
    *kinds |= BIT(is_range);
    if (pmu_trace_type(pmu) == AUXTRACE_INTEL_PT)
        return (is_range && action != ACTION_START) ||
               fail(error, ERROR_UNSUPPORTED,
                    "Intel PT cannot start or stop at an address (use filter or tracestop)");
    if (is_range && action != ACTION_FILTER)
        return fail(error, ERROR_UNSUPPORTED,
                    "CoreSight cannot start or stop in a range (use filter, or start and stop "
                    "without sizes)");
    return *kinds == BIT(is_range) ||
           fail(error, ERROR_UNSUPPORTED, "CoreSight cannot have filter beside start or stop");
}

/* The kernel accepts a filter for code that the event leaves out, and the trace is then empty. */
static bool check_is_traced(const TypedFilter *filter, const Attr *attr, GError **error)
{
    if (filter->file)
        return !(attr->flags & ATTR_EXCLUDE_USER) ||
               fail(error, ERROR_INVALID,
                    "%s is in user space, which is not traced (add the modifier u)", filter->file);
    return !filter->start.function.name || !(attr->flags & ATTR_EXCLUDE_KERNEL) ||
           fail(error, ERROR_INVALID,
                "without a file, '%s' is in the kernel, which is not traced (add ' @ FILE', or the "
                "modifier k)",
                filter->start.function.name);
}

static char *find_file(const char *file, bool is_system_wide, GError **error)
{
    if (is_system_wide)
        return fail_null(error, ERROR_UNSUPPORTED,
                         "the kernel cannot filter whole CPUs by file (record a command, or -p)");
    g_autofree char *path = realpath(file, NULL);
    if (!path)
        return fail_null(error, error_kind(errno), "cannot find %s: %s", file, g_strerror(errno));
    if (strpbrk(path, SEPARATORS))
        return fail_null(error, ERROR_UNSUPPORTED,
                         "the kernel cannot take the path '%s', which has a space or a comma (name "
                         "a hard link to it)",
                         path);
    return g_steal_pointer(&path);
}

static bool write_filters(Scanner *scanner, const EventSpec *spec, bool is_system_wide,
                          GString *out, GError **error)
{
    const Pmu *pmu = spec->pmu;
    const i64 most = pmu_number(pmu, "nr_addr_filters", 0);
    u64 kinds = 0;
    for (i64 count = 0; *(scanner->at += strspn(scanner->at, SEPARATORS)); count++) {
        TypedFilter filter = {0};
        FileRange range;
        g_autofree char *path = NULL;
        if (!take_filter(scanner, &filter, error) ||
            !check_is_traced(&filter, &spec->event.attr, error))
            return false;
        if (count >= most)
            return fail(error, ERROR_EXHAUSTED, "this processor has %" PRId64 " address filter%s",
                        most, plural((u64)most));
        if ((filter.file && !(path = find_file(filter.file, is_system_wide, error))) ||
            !find_range(&filter, path, &range, error) ||
            !check_driver(pmu, filter.action, range.end > range.start, &kinds, error))
            return false;
        g_string_append_printf(
            out, "%s%s 0x%" PRIx64, count ? "," : "",
            action_names[filter.action == ACTION_TRACESTOP ? ACTION_STOP : filter.action],
            range.start);
        if (range.end > range.start)
            g_string_append_printf(out, "/0x%" PRIx64, range.end - range.start);
        if (path)
            g_string_append_printf(out, "@%s", path);
    }
    return out->len || fail(error, ERROR_INVALID, "it is empty");
}

bool address_filters_resolve(EventSpec *spec, bool is_system_wide, GError **error)
{
    g_autoptr(GStringChunk) words = g_string_chunk_new(strlen(spec->filter) + 1);
    g_autoptr(GString) resolved = g_string_new(NULL);
    if (!write_filters(&(Scanner){.at = spec->filter, .words = words}, spec, is_system_wide,
                       resolved, error)) {
        g_prefix_error(error, "--filter '%s': ", spec->filter);
        return false;
    }
    spec->filter = g_intern_string(resolved->str);
    return true;
}
