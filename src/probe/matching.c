#include "probe/matching.h"

#include "base/suggestion.h"
#include "symbols/program/kernel_program.h"

#include <fnmatch.h>

#define NO_FUNCTION_DOMAIN g_quark_from_static_string("perch-no-function")

bool probe_lacks_debug(const ProbeTarget *target, const char *wanted, GError **error)
{
    return fail(error, ERROR_UNSUPPORTED, "%s takes debug information, which %s lacks there (%s)",
                wanted, target->name,
                target->kind == PROBE_KERNEL ? "install the kernel's debug package, or give its "
                                               "vmlinux with -k, or a module with -m"
                                             : "build it with -g, or install its debug symbols");
}

static bool names_function(const ProbePoint *point, const Program *program)
{
    FOR_EACH(FunctionCopy, function, program->functions)
        if (function_is_called(function, point->name))
            return true;
    return false;
}

bool probe_point_is_pattern(const ProbePoint *point, const Program *program)
{
    return strpbrk(point->name, "*?[") && !names_function(point, program);
}

static bool is_qualified(const Program *program, FunctionCopy *function, const char *qualifier)
{
    if (!qualifier)
        return function->kind != FUNCTION_PLT_STUB;
    return g_strcmp0(function->version, qualifier) == 0 ||
           (program_describe(program, function) &&
            source_path_matches(program_declaration(program, function->unit, function->scope).file,
                                qualifier));
}

/* An inlined copy may have another name: an alias's, or one without the namespace. */
static void add_other_copies(const Program *program, GArray *matches)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    FOR_EACH(Match, match, matches)
        if (match->function->kind == FUNCTION_PLAIN && program_describe(program, match->function))
            g_hash_table_insert(names, (void *)scope_origin(match->function->scope),
                                (char *)match->name);
    FOR_EACH(FunctionCopy, function, program->functions) {
        const char *name = function->kind == FUNCTION_INLINED
                               ? g_hash_table_lookup(names, scope_origin(function->scope))
                               : NULL;
        if (name)
            ARRAY_ADD(Match, matches, .function = function, .name = name);
    }
}

static int compare_matches(const void *left, const void *right)
{
    const Match *a = left, *b = right;
    int order = COMPARE(a->function->entry, b->function->entry);
    order = order ?: COMPARE(a->function->kind, b->function->kind);
    order = order ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    return order ?: COMPARE(strlen(a->name), strlen(b->name));
}

/* Keeps the plainest of each symbol's aliases. Inlined copies may share an address, and all
 * stay. */
static void drop_aliases(GArray *matches)
{
    g_array_sort(matches, compare_matches);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    guint kept = 0;
    u64 last_entry = 0;
    FOR_EACH(Match, match, matches) {
        const FunctionCopy *function = match->function;
        const bool is_symbol = function_is_symbol(function);
        if (is_symbol ? !function->entry || function->entry != last_entry
                      : g_hash_table_add(copies, match->function))
            g_array_index(matches, Match, kept++) = *match;
        last_entry = is_symbol ? function->entry : last_entry;
    }
    g_array_set_size(matches, kept);
}

static GArray *explain_no_function(const ProbeTarget *target, const ProbePoint *point,
                                   GError **error)
{
    const Program *program = target->program;
    Suggestion suggestion = {.typed = point->name};
    bool is_imported = false;
    FOR_EACH(FunctionCopy, function, program->functions) {
        const bool is_called = function_is_called(function, point->name);
        if (is_called && point->qualifier) {
            g_free(suggestion.best);
            return fail_null(error, ERROR_NOT_FOUND,
                             "%s has '%s', but not of a version or a source file '%s'",
                             target->name, point->name, point->qualifier);
        }
        is_imported |= is_called;
        suggestion_offer(&suggestion, function->name);
    }
    g_autofree char *hint = suggestion_hint(&suggestion, " (see 'perch probe --funcs')");
    if (is_imported)
        return fail_null(error, ERROR_NOT_FOUND,
                         "%s only calls '%s' (probe the library that has it, or '%s@plt')",
                         target->name, point->name, point->name);
    g_set_error(error, NO_FUNCTION_DOMAIN, ERROR_NOT_FOUND, "%s has no function '%s'%s",
                target->name, point->name, hint);
    return NULL;
}

bool probe_error_is_no_function(const GError *error)
{
    return error->domain == NO_FUNCTION_DOMAIN;
}

GArray *probe_match_functions(const ProbeTarget *target, const ProbePoint *point, GError **error)
{
    const Program *program = target->program;
    const bool is_pattern = probe_point_is_pattern(point, program);
    g_autoptr(GArray) matches = ARRAY_OF(Match);
    FOR_EACH(FunctionCopy, function, program->functions)
        if ((is_pattern ? fnmatch(point->name, function->name, 0) == 0
                        : function_is_called(function, point->name)) &&
            is_qualified(program, function, point->qualifier))
            ARRAY_ADD(Match, matches, .function = function, .name = function->name);
    if (!matches->len)
        return explain_no_function(target, point, error);
    drop_aliases(matches);
    add_other_copies(program, matches);
    drop_aliases(matches);
    return g_steal_pointer(&matches);
}

static void range_free(SourceRange *range)
{
    g_array_unref(range->statements);
    g_free(range);
}

static SourceRange *range_for(GPtrArray *ranges, SourceRange wanted)
{
    FOR_EACH_POINTER(SourceRange, range, ranges)
        if (range->first_line == wanted.first_line && str_equal(range->file, wanted.file))
            return range;
    wanted.statements = ARRAY_OF(Statement);
    g_ptr_array_add(ranges, g_memdup2(&wanted, sizeof wanted));
    return ranges->pdata[ranges->len - 1];
}

static void add_file(const Program *program, const char *file, GPtrArray *ranges)
{
    g_autoptr(GArray) statements = ARRAY_OF(Statement);
    FOR_EACH_POINTER(DebugUnit, unit, debug_info_units(program->debug))
        statements_add(statements, program, unit, file);
    FOR_EACH(Statement, statement, statements)
        g_array_append_vals(range_for(ranges, (SourceRange){.file = statement->file})->statements,
                            statement, 1);
}

static void add_functions(const Program *program, const GArray *matches, GPtrArray *ranges)
{
    /* Many copies are in one unit, so read a unit's statements only once for each file. */
    g_autoptr(GHashTable) read =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) scopes = g_hash_table_new(NULL, NULL);
    FOR_EACH(Match, match, matches) {
        FunctionCopy *function = match->function;
        const Scope declared = program_describe(program, function)
                                   ? program_declaration(program, function->unit, function->scope)
                                   : (Scope){0};
        if (!declared.file || !g_hash_table_add(scopes, function->scope))
            continue;
        g_autofree char *key = g_strdup_printf("%p %s", (void *)function->unit, declared.file);
        GArray *statements = g_hash_table_lookup(read, key);
        if (!statements) {
            statements_add(statements = ARRAY_OF(Statement), program, function->unit,
                           declared.file);
            g_hash_table_insert(read, g_steal_pointer(&key), statements);
        }
        SourceRange *range = range_for(
            ranges,
            (SourceRange){.name = match->name, .file = declared.file, .first_line = declared.line});
        FOR_EACH(Statement, statement, statements)
            if (statement->site.scope == function->scope)
                g_array_append_vals(range->statements, statement, 1);
    }
}

GPtrArray *probe_match_source_ranges(const ProbeTarget *target, const ProbePoint *point,
                                     GError **error)
{
    const Program *program = target->program;
    const bool is_file =
        strchr(point->name, '.') && !point->qualifier && !names_function(point, program);
    g_autoptr(GPtrArray) ranges = POINTERS_FREED_BY(range_free);
    g_autoptr(GArray) matches = is_file ? NULL : probe_match_functions(target, point, error);
    if (!is_file && !matches)
        return NULL;
    if (program->debug && is_file)
        add_file(program, point->name, ranges);
    else if (program->debug)
        add_functions(program, matches, ranges);
    if (ranges->len)
        return g_steal_pointer(&ranges);
    if (program->debug && is_file)
        return fail_null(error, ERROR_NOT_FOUND, "%s has no code from a file '%s'", target->name,
                         point->name);
    probe_lacks_debug(target, "finding lines", error);
    return NULL;
}

char *probe_source_path(const ProbeTarget *target, const char *file, const char *root)
{
    g_autofree char *usual =
        !root && target->is_running_kernel && !g_file_test(file, G_FILE_TEST_IS_REGULAR)
            ? kernel_source_folder()
            : NULL;
    root = root ?: usual;
    for (const char *rest = file; root && rest; rest = strchr(rest + 1, '/')) {
        g_autofree char *path = g_build_filename(root, rest, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return g_strdup(file);
}
