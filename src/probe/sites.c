#include "probe/sites.h"

#include "base/file/untrusted_file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "symbols/instructions/effect.h"

#include <errno.h>
#include <fnmatch.h>

enum { LONGEST_HINT = 400 };

static bool find_markers(const ProbeTarget *target, const ProbePoint *point, GArray *sites,
                         GError **error)
{
    const Program *program = target->program;
    g_autoptr(GArray) markers = sdt_markers_list(program->file);
    g_autoptr(GString) others = g_string_new(NULL);
    FOR_EACH(SdtMarker, marker, markers) {
        g_autofree char *whole = sdt_marker_event_name(marker);
        if (sdt_event_is_named(whole, point->name)) {
            ARRAY_ADD(ProbeSite, sites, .site = program_site_at(program, marker->address),
                      .name = marker->name, .marker = *marker);
        } else if (others->len < LONGEST_HINT && !strstr(others->str, whole)) {
            g_string_append_printf(others, "%s%s", others->len ? ", " : "", whole);
        }
    }
    if (!markers->len)
        return fail(error, ERROR_NOT_FOUND,
                    "%s has no SDT markers (name the file that has with -x)", target->name);
    return sites->len ||
           fail(error, ERROR_NOT_FOUND, "%s has no marker '%s' (it has %s%s)", target->name,
                point->name, others->str, others->len < LONGEST_HINT ? "" : ", and more");
}

/* A "lazy" pattern must match a whole line, ignoring spaces. Returns a set of line numbers. */
static GHashTable *matching_lines(const char *pattern, const char *path, GError **error)
{
    struct stat status;
    g_autoptr(GBytes) text = file_map(path, &status);
    if (!text)
        return fail_null(error, error_kind(errno),
                         "cannot read %s, to look for '%s' (give -s the folder of the source)",
                         path, pattern);
    GHashTable *numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) dense = g_string_new(NULL);
    guint number = 1;
    for (Cursor rest = cursor_over(bytes_view(text), false); cursor_left(&rest); number++) {
        const Bytes line = cursor_line(&rest);
        g_string_truncate(dense, 0);
        for (size_t i = 0; i < line.size; i++)
            if (!g_ascii_isspace(line.data[i]))
                text_char(dense, (char)line.data[i]);
        if (fnmatch(pattern, dense->str, 0) == 0)
            g_hash_table_add(numbers, GUINT_TO_POINTER(number));
    }
    return numbers;
}

static bool find_lines(const ProbeTarget *target, const ProbePoint *point, const char *source_root,
                       GArray *sites, GError **error)
{
    g_autoptr(GPtrArray) ranges = probe_match_source_ranges(target, point, error);
    u32 next = G_MAXUINT32;
    if (!ranges)
        return false;
    FOR_EACH_POINTER(SourceRange, range, ranges) {
        g_autofree char *path = probe_source_path(target, range->file, source_root);
        g_autoptr(GHashTable) matching =
            point->line_pattern ? matching_lines(point->line_pattern, path, error) : NULL;
        if (point->line_pattern && !matching)
            return false;
        FOR_EACH(Statement, statement, range->statements) {
            const u32 line = statement->line - range->first_line;
            const Symbol *owner =
                debug_info_function(target->program->debug, statement->site.scope);
            if (matching ? g_hash_table_contains(matching, GUINT_TO_POINTER(statement->line))
                         : line == point->line)
                ARRAY_ADD(ProbeSite, sites, .site = statement->site,
                          .name = range->name
                                      ?: owner ? owner->name
                                               : "line");
            next = line > point->line ? MIN(next, line) : next;
        }
    }
    if (sites->len)
        return true;
    if (point->line_pattern)
        return fail(error, ERROR_NOT_FOUND,
                    "no line of %s that has code fits '%s', which is for a whole line (see --line)",
                    point->name, point->line_pattern);
    if (next == G_MAXUINT32)
        return fail(error, ERROR_NOT_FOUND, "%s has no code at line %u, or after it (see --line)",
                    point->name, point->line);
    return fail(error, ERROR_NOT_FOUND, "%s has no code at line %u (the next that has is %s:%u)",
                point->name, point->line, point->name, next);
}

static bool check_return(const ProbeTarget *target, GError **error)
{
    return target->kind == PROBE_KERNEL ||
           !elf_file_section(target->program->file, ".go.buildinfo") ||
           fail(error, ERROR_UNSUPPORTED,
                "a return probe would crash %s, as Go moves its stacks (probe the lines that "
                "return)",
                target->name);
}

static bool find_functions(const ProbeTarget *target, const ProbePoint *point,
                           MessageFunction *notify, GArray *sites, GError **error)
{
    const Program *program = target->program;
    const bool is_pattern = probe_point_is_pattern(point, program);
    g_autoptr(GArray) matches = probe_match_functions(target, point, error);
    guint inlined = 0, ifuncs = 0;
    if (!matches || (point->is_return && !check_return(target, error)))
        return false;
    FOR_EACH(Match, match, matches) {
        FunctionCopy *function = match->function;
        if (function->kind == FUNCTION_FRAGMENT &&
            !(function_is_symbol(function) && str_equal(function->raw, point->name)))
            continue;
        if (function->kind == FUNCTION_IFUNC) {
            ifuncs++;
        } else if (function->kind == FUNCTION_INLINED && (point->is_return || point->offset)) {
            inlined++;
        } else if (function->size && point->offset >= function->size) {
            return fail(error, ERROR_INVALID, "%s is only %" PRIu64 " bytes long", function->raw,
                        function->size);
        } else {
            program_describe(program, function);
            const CodeSite site = {.address = function->entry + point->offset,
                                   .unit = function->unit,
                                   .scope = function->scope,
                                   .is_entry = !point->offset};
            ARRAY_ADD(ProbeSite, sites, .site = site,
                      .name = function->kind == FUNCTION_FRAGMENT ? function->raw : match->name,
                      .function = function);
        }
    }
    if (ifuncs && !(is_pattern && sites->len))
        return fail(error, ERROR_UNSUPPORTED,
                    "'%s' only picks one of several implementations, as it is loaded (probe those: "
                    "with debug symbols, they are often '__%s_*')",
                    point->name, point->name);
    if (!sites->len && inlined)
        return fail(error, ERROR_UNSUPPORTED,
                    "'%s' is always inlined, so has no %s (probe one of its lines)", point->name,
                    point->is_return ? "return" : "offsets");
    if (ifuncs)
        notify("note: left out %u function%s that only pick an implementation", ifuncs,
               plural(ifuncs));
    if (inlined)
        notify("warning: calls of '%s' that were inlined, in %u place%s, will not be seen",
               point->name, inlined, plural(inlined));
    return sites->len ||
           fail(error, ERROR_UNSUPPORTED, "%s has only pieces of '%s', where no call starts",
                target->name, point->name);
}

static bool find_address(const ProbeTarget *target, const ProbePoint *point, GArray *sites,
                         GError **error)
{
    const Program *program = target->program;
    u64 address;
    if (!number_parse(point->name, &address))
        return fail(error, ERROR_INVALID, "'%s' is not an address", point->name);
    const CodeSite site = program_site_at(program, address + point->offset);
    const FunctionCopy *function = program_function_at(program, site.address);
    if (point->is_return && function && function->entry != site.address &&
        function->entry + function->local_entry != site.address)
        return fail(error, ERROR_INVALID,
                    "a return probe goes at the start of a function, and %s is inside %s",
                    point->name, function->name);
    g_autofree char *name = g_strconcat("abs_", point->name + strlen("0x"), NULL);
    ARRAY_ADD(ProbeSite, sites, .site = site, .name = g_intern_string(name));
    return !point->is_return || check_return(target, error);
}

bool probe_check_decoder(const Program *program, const char *purpose, GError **error)
{
    const char *missing = instruction_reader_missing(program->instructions);
    return !missing || program->file->header.e_machine != EM_X86_64 ||
           fail(error, ERROR_UNSUPPORTED, "%s needs Zydis (%s, or probe a line)", purpose, missing);
}

/* How far an address is into an instruction; 0 if that is not known. */
static u64 offset_in_instruction(const Program *program, u64 address)
{
    u64 back = 0;
    if (!program->arch || program->arch->call_pushes) {
        while (instruction_start_at(program->instructions, program->binary, address - back) ==
               START_NONE)
            back++;
        return back;
    }
    const FunctionCopy *function = program_function_at(program, address);
    if (!function)
        return 0;
    const Bytes code = elf_file_bytes_at(program->file, function->entry);
    const u64 offset = address - function->entry;
    for (u64 at = 0, size; (size = arch_effect_at(program->arch, code, at).size); at += size)
        if (offset - at < size)
            return offset - at;
    return 0;
}

/* The kernel checks instruction boundaries in its own code, but would let a program crash. */
static bool check_boundaries(const Program *program, const GArray *sites, GError **error)
{
    if (!probe_check_decoder(program, "an offset or address", error))
        return false;
    FOR_EACH(ProbeSite, probe_site, sites) {
        const u64 back = offset_in_instruction(program, probe_site->site.address);
        if (back)
            return fail(error, ERROR_INVALID,
                        "that is inside an instruction, which starts %" PRIu64 " byte%s earlier",
                        back, plural(back));
    }
    return true;
}

bool probe_check_arm_code(const ProbeTarget *target, u64 address, GError **error)
{
    if (target->kind == PROBE_KERNEL)
        return true;
    const ArmCodeKind kind = program_arm_code_at(target->program, address);
    if (kind == ARM_DATA)
        return fail(error, ERROR_INVALID,
                    "that is a constant among the code (probe an instruction)");
    return kind != ARM_THUMB ||
           fail(error, ERROR_UNSUPPORTED,
                "that is Thumb code, which the kernel cannot probe in a program (compile it with "
                "-marm)");
}

/* Every call passes a function's local entry point, but only some its global one. */
static void move_to_local_entry(const Program *program, CodeSite *site)
{
    const FunctionCopy *function =
        program->arch == &arch_powerpc ? program_function_at(program, site->address) : NULL;
    if (function && function->entry == site->address)
        site->address += function->local_entry;
}

GArray *probe_sites(const ProbeTarget *target, const ProbePoint *point, const char *source_root,
                    MessageFunction *notify, GError **error)
{
    g_autoptr(GArray) sites = ARRAY_OF(ProbeSite);
    const bool is_relative_start = point->has_line && !point->line && !strchr(point->name, '.');
    const bool is_found = point->is_marker ? find_markers(target, point, sites, error)
                          : (point->has_line && !is_relative_start) || point->line_pattern
                              ? find_lines(target, point, source_root, sites, error)
                          : g_str_has_prefix(point->name, "0x")
                              ? find_address(target, point, sites, error)
                              : find_functions(target, point, notify, sites, error);
    const bool is_address = point->offset || g_str_has_prefix(point->name, "0x");
    if (!is_found)
        return NULL;
    FOR_EACH(ProbeSite, probe_site, sites) {
        if (!probe_check_arm_code(target, probe_site->site.address, error))
            return NULL;
        if (!is_address)
            move_to_local_entry(target->program, &probe_site->site);
    }
    return !is_address || target->kind != PROBE_USER ||
                   check_boundaries(target->program, sites, error)
               ? g_steal_pointer(&sites)
               : NULL;
}
