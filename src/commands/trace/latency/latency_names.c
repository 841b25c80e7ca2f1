#include "commands/trace/latency/latency_names.h"

#include "base/text.h"
#include "events/syscalls/syscall_table.h"
#include "probe/probe_option.h"
#include "system/host.h"

#include <fnmatch.h>

typedef struct {
    const LatencyProbes *probes;
    GPtrArray *functions;
    MessageFunction *notify;
} Finder;

/* The length of a list's first name. Commas in a template's arguments or among parameters do not
 * end it, and an operator's signs are not brackets. */
static size_t item_length(const char *list)
{
    const char *at = list;
    for (int depth = 0; *at && (*at != ',' || depth > 0); at++) {
        if (g_str_has_prefix(at, "operator") && (at == list || at[-1] == ':')) {
            at += strlen("operator");
            at += (*at == ',' ? 1 : strspn(at, "<=>-")) - 1;
        } else if (g_str_has_prefix(at, "->")) {
            at++;
        } else {
            depth += !!strchr("<([{", *at) - !!strchr(">)]}", *at);
        }
    }
    return (size_t)(at - list);
}

static bool take_prefix(const char **name, const char *prefix)
{
    const bool has_it = g_str_has_prefix(*name, prefix) && (*name)[strlen(prefix)] != ':';
    *name += has_it ? strlen(prefix) : 0;
    return has_it;
}

/* NULL if it was named before. */
static TimedFunction *add_function(const Finder *finder, const char *name, TimedKind kind,
                                   const char *file)
{
    FOR_EACH_POINTER(TimedFunction, known, finder->functions)
        if (known->kind == kind && known->file == file && str_equal(known->name, name))
            return NULL;
    TimedFunction *function = timed_function_new(name, kind);
    function->file = file;
    g_ptr_array_add(finder->functions, function);
    return function;
}

static GPtrArray *matching_syscalls(const char *pattern)
{
    g_autoptr(SyscallTable) table = syscall_table_new(host_machine(), false);
    GPtrArray *names = POINTERS_FREED_BY(g_free);
    for (u32 number = 0; number < USUAL_SYSCALLS; number++) {
        const Syscall *syscall = syscall_table_find(table, number);
        if (syscall->is_known && fnmatch(pattern, syscall->name, 0) == 0)
            g_ptr_array_add(names, g_strdup(syscall->name));
    }
    return names;
}

static bool add_syscalls(const Finder *finder, const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) names = matching_syscalls(pattern);
    FOR_EACH_POINTER(char, name, names) {
        TimedFunction *function = add_function(finder, name, TIMED_SYSCALL, NULL);
        if (function)
            function->is_from_pattern = names->len > 1;
    }
    return names->len || fail(error, ERROR_NOT_FOUND, "there is no system call '%s'", pattern);
}

/* Returns the copies of one function that calls can start in, and notes what the others hide.
 * `name` is NULL if all the matches are of that function. */
static GPtrArray *callable_copies(const GArray *matches, const char *name, TimedFunction *function,
                                  GError **error)
{
    g_autoptr(GPtrArray) copies = g_ptr_array_new();
    const char *part = NULL;
    FOR_EACH(Match, match, matches) {
        const FunctionCopy *copy = match->function;
        if (name && !str_equal(match->name, name))
            continue;
        if (copy->kind == FUNCTION_IFUNC)
            return fail_null(error, ERROR_UNSUPPORTED,
                             "it only picks one of several implementations, as it is loaded (time "
                             "those: with debug symbols, they are often '__%s_*')",
                             function->name);
        const bool is_part =
            function_is_symbol(copy) && strstr(copy->raw, ".part") && !strstr(copy->raw, ".cold");
        if (copy->kind == FUNCTION_INLINED)
            function->inlined_places++;
        else if (copy->kind != FUNCTION_FRAGMENT ||
                 (is_part && str_equal(copy->raw, function->name)))
            g_ptr_array_add(copies, match->function);
        else if (is_part)
            part = copy->raw;
    }
    function->is_split = part;
    if (copies->len)
        return g_steal_pointer(&copies);
    return part ? fail_null(error, ERROR_UNSUPPORTED,
                            "its start is always inlined (time the rest, which is '%s')", part)
                : fail_null(error, ERROR_UNSUPPORTED,
                            "it is always inlined, so is never called (time its caller, or mark it "
                            "noinline)");
}

static bool add_matches(const Finder *finder, const ProbeTarget *target, const ProbePoint *point,
                        const GArray *matches, GError **error)
{
    const bool is_pattern = probe_point_is_pattern(point, target->program),
               is_user = target->kind == PROBE_USER;
    g_autoptr(GError) refusal = NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    guint refused = 0;
    FOR_EACH(Match, match, matches) {
        const char *name = is_pattern ? match->name : point->name;
        TimedFunction *function =
            g_hash_table_add(seen, (char *)name)
                ? add_function(finder, name, is_user ? TIMED_USER : TIMED_KERNEL,
                               is_user ? target->name : NULL)
                : NULL;
        if (!function)
            continue;
        function->is_from_pattern = is_pattern;
        const guint sites = finder->probes->sites->len;
        g_clear_error(error);
        g_autoptr(GPtrArray) copies =
            callable_copies(matches, is_pattern ? name : NULL, function, error);
        if (copies &&
            latency_probes_add(finder->probes, function, target, copies, point->is_return, error))
            continue;
        g_prefix_error(error, "cannot time '%s': ", name);
        if ((*error)->code == ERROR_EXHAUSTED || finder->probes->sites->len > sites)
            return false;
        g_ptr_array_remove(finder->functions, function);
        g_clear_error(&refusal);
        refusal = g_steal_pointer(error);
        refused++;
    }
    if (refusal && refused == g_hash_table_size(seen))
        return fail(error, refusal->code, "%s", refusal->message);
    if (refusal)
        finder->notify("warning: left out %u function%s of '%s'; for one, %s", refused,
                       plural(refused), point->name, refusal->message);
    return true;
}

static GArray *find_in(const ProbeTarget *target, const char *text, ProbePoint *point,
                       GError **error)
{
    if (!probe_point_parse(point, text, target->program, error))
        return NULL;
    if (point->is_marker || point->has_line || point->has_offset || point->line_pattern ||
        point->event || *point->arguments)
        return fail_null(error, ERROR_INVALID,
                         "'%s' is not a function, or FILE:FUNCTION with a program or a library",
                         text);
    return probe_match_functions(target, point, error);
}

static bool has_function(const ProbeTarget *target, const char *text)
{
    g_auto(ProbePoint) point = {0};
    g_autoptr(GArray) matches = target ? find_in(target, text, &point, NULL) : NULL;
    return matches;
}

static bool add_in_target(const Finder *finder, const ProbeTarget *target, const char *text,
                          GError **error)
{
    g_auto(ProbePoint) point = {0};
    g_autoptr(GArray) matches = find_in(target, text, &point, error);
    return matches && add_matches(finder, target, &point, matches, error);
}

/* `file` is NULL for the kernel. */
static bool add_in_file(const Finder *finder, const char *file, const char *text, GError **error)
{
    g_autoptr(ProbeTarget) target = probe_target_open(&(ProbeTargetOptions){.file = file}, error);
    return target && add_in_target(finder, target, text, error);
}

static const ProbeTarget *library_with(const Finder *finder, const char *text)
{
    const ProbeTarget *library;
    for (guint i = 0; (library = loaded_files_library(finder->probes->files, i)); i++)
        if (has_function(library, text))
            break;
    return library;
}

/* `nearest` is where to look for a similar name; it may be NULL. */
static bool explain_absence(const ProbeTarget *nearest, const char *text, GError **error)
{
    g_auto(ProbePoint) point = {0};
    g_autoptr(GError) failure = NULL;
    g_autoptr(GArray) matches = nearest ? find_in(nearest, text, &point, &failure) : NULL;
    if (failure && error_has_caret(failure) &&
        g_regex_match_simple("^[^:%@]+:[^:\\d]", text, G_REGEX_RAW, 0))
        return fail(error, ERROR_NOT_FOUND,
                    "'%.*s' is not the program or one of its libraries (for any other file, write "
                    "its path)",
                    (int)strcspn(text, ":"), text);
    if (!matches && failure && !probe_error_is_no_function(failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    const bool is_in_program = failure && nearest->kind == PROBE_USER;
    return fail(error, ERROR_NOT_FOUND,
                "%s%s'%s' is not a system call, or a function of %sthe kernel (for any other file, "
                "write FILE:%s)",
                is_in_program ? failure->message : "", is_in_program ? "; " : "", text,
                is_in_program ? "its libraries or " : "", text);
}

/* Tries the program, the system calls, the libraries and the kernel, in that order. */
static bool add_from_anywhere(const Finder *finder, const char *text, GError **error)
{
    const ProbeTarget *program = loaded_files_program(finder->probes->files);
    g_autoptr(GPtrArray) syscalls = matching_syscalls(text);
    if (has_function(program, text)) {
        if (syscalls->len)
            finder->notify("note: '%s' is the function in %s (the system call is syscall:%s)", text,
                           program->name, text);
        return add_in_target(finder, program, text, error);
    }
    const ProbeTarget *library = library_with(finder, text);
    if (syscalls->len && library)
        finder->notify("note: '%s' is the system call (the function is %s:%s)", text, library->name,
                       text);
    if (syscalls->len)
        return add_syscalls(finder, text, error);
    if (library)
        return add_in_file(finder, library->path, text, error);
    g_autoptr(ProbeTarget) kernel = probe_target_open(&(ProbeTargetOptions){0}, NULL);
    if (has_function(kernel, text))
        return add_in_target(finder, kernel, text, error);
    return explain_absence(program ?: kernel, text, error);
}

/* "libc:malloc" means the libc that the program uses, which may not be the one that perch does. */
static char *take_file(const Finder *finder, const char **text)
{
    const size_t length = strcspn(*text, ":");
    g_autofree char *name = g_strndup(*text, length);
    const char *path = length && (*text)[length] && (*text)[length + 1] != ':'
                           ? loaded_files_find(finder->probes->files, name)
                           : NULL;
    *text += path ? length + 1 : 0;
    return path ? g_strdup(path) : probe_take_file(text);
}

static bool add_item(const Finder *finder, const char *text, GError **error)
{
    if (take_prefix(&text, "syscall:"))
        return add_syscalls(finder, text, error);
    if (take_prefix(&text, "kernel:"))
        return add_in_file(finder, NULL, text, error);
    g_autofree char *file = take_file(finder, &text);
    return file ? add_in_file(finder, file, text, error) : add_from_anywhere(finder, text, error);
}

static GPtrArray *split_lists(const GPtrArray *lists)
{
    GPtrArray *items = POINTERS_FREED_BY(g_free);
    FOR_EACH_POINTER(char, list, lists)
        for (const char *at = list; *at; at += item_length(at), at += *at == ',')
            g_ptr_array_add(items, g_strstrip(g_strndup(at, item_length(at))));
    return items;
}

static int compare_return_probes_first(const void *a, const void *b)
{
    return g_str_has_suffix(*(char *const *)b, "%return") -
           g_str_has_suffix(*(char *const *)a, "%return");
}

bool latency_names_add(const LatencyProbes *probes, const GPtrArray *lists, GPtrArray *functions,
                       MessageFunction *notify, GError **error)
{
    const Finder finder = {.probes = probes, .functions = functions, .notify = notify};
    g_autoptr(GPtrArray) items = split_lists(lists);
    /* A function is timed in the way that it is first named. */
    g_ptr_array_sort(items, compare_return_probes_first);
    FOR_EACH_POINTER(char, item, items)
        if (*item && !add_item(&finder, item, error))
            return false;
    return true;
}
