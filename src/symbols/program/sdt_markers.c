#include "symbols/program/sdt_markers.h"

#include "base/elf_note.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/program/variable_location.h"

#include <fnmatch.h>

enum { NOTE_OF_MARKER = 3 };

char *sdt_marker_event_name(const SdtMarker *marker)
{
    return g_strdup_printf(SDT_PREFIX "%s:%s", marker->provider, marker->name);
}

bool sdt_event_is_named(const char *event, const char *pattern)
{
    return fnmatch(pattern, event, 0) == 0 || fnmatch(pattern, strchr(event, ':') + 1, 0) == 0 ||
           (g_str_has_prefix(event, SDT_PREFIX) &&
            fnmatch(pattern, event + strlen(SDT_PREFIX), 0) == 0);
}

GArray *sdt_markers_list(const ElfFile *file)
{
    GArray *markers = ARRAY_OF(SdtMarker);
    if (!file)
        return markers;
    const size_t word = elf_file_word_size(file);
    const ElfSection *base = elf_file_section(file, ".stapsdt.base");
    Cursor notes = cursor_over(elf_file_read(file, ".note.stapsdt"), file->swap);
    for (Note found; note_next(&notes, &found);) {
        Cursor note = found.content;
        SdtMarker marker = {.address = cursor_unsigned(&note, word)};
        /* A tool such as prelink may have moved the sections since the note was written. */
        const u64 linked_base = cursor_unsigned(&note, word),
                  shift = base ? base->header.sh_addr - linked_base : 0;
        marker.semaphore = cursor_unsigned(&note, word);
        marker.semaphore += marker.semaphore ? shift : 0;
        marker.address += shift;
        marker.provider = cursor_string(&note);
        marker.name = cursor_string(&note);
        marker.operands = cursor_string(&note);
        if (found.type == NOTE_OF_MARKER && !note.overrun)
            g_array_append_val(markers, marker);
    }
    return markers;
}

/* The kernel's name for a register: "eax" and "al" are "ax", "r8d" is "r8", "w3" is "x3". */
static char *whole_register(const char *name)
{
    if (name[0] == 'w' || name[0] == 'x')
        return str_equal(name + 1, "30") ? g_strdup("lr") : g_strconcat("x", name + 1, NULL);
    if (name[0] == 'r' && g_ascii_isdigit(name[1]))
        return g_strndup(name, 1 + strspn(name + 1, G_CSET_DIGITS));
    if (strlen(name) == 2 && name[1] == 'l')
        return g_strdup_printf("%cx", name[0]);
    return g_strndup(name + (name[0] == 'r' || name[0] == 'e'), 2);
}

static bool start_from_register(const Program *program, const char *name, FetchArg *arg)
{
    const Arch *arch = program->arch;
    arg->source = FROM_REGISTER;
    if (!arch)
        return false;
    name += name[0] == '%';
    const bool has_parts = arch->call_pushes || arch == &arch_arm64;
    if (!has_parts &&
        g_ascii_string_to_unsigned(name + (name[0] == 'r'), 10, 0, G_MAXUINT8, &arg->number, NULL))
        return arch_probe_register(arch, arg->number);
    g_autofree char *whole =
        has_parts ? whole_register(name) : g_strdup(str_equal(name, "sl") ? "r10" : name);
    for (arg->number = 0; arch->probe_names[arg->number]; arg->number++)
        if (*whole && str_equal(arch->probe_names[arg->number], whole))
            return true;
    return false;
}

static bool parse_number(const char *text, i64 *number)
{
    char *end;
    *number = g_ascii_strtoll(text, &end, 0);
    return !*end;
}

/* Such as "table+8" or "8+table". */
static bool start_from_symbol(const Program *program, const char *text, FetchArg *arg)
{
    g_auto(GStrv) terms = g_strsplit(text, "+", 2);
    const int first = terms[0] && terms[1] && g_ascii_isdigit(terms[0][0]);
    arg->source = FROM_ADDRESS;
    return terms[0] && parse_number(terms[!first] ?: "", &arg->addend) &&
           elf_symbols_address_of(program->named, terms[first], &arg->number);
}

static bool parse_operand(const Program *program, char *text, FetchArg *arg)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "[(,)]", -1);
    const guint count = g_strv_length(parts);
    i64 constant;
    if (text[0] == '[') /* Arm's [sp, 16] */
        return (count == 3 || count == 4) && start_from_register(program, parts[1], arg) &&
               parse_number(g_strdelimit(parts[2], "#", ' '), &arg->addend) && fetch_arg_load(arg);
    if (count == 3 && str_equal(parts[1], "%rip"))
        return start_from_symbol(program, parts[0], arg) && fetch_arg_load(arg);
    if (count == 3) /* x86's 16(%rsp) */
        return start_from_register(program, parts[1], arg) &&
               parse_number(parts[0], &arg->addend) && fetch_arg_load(arg);
    /* A bare number is a variable; but on powerpc it is a register, and "i5" is a constant. */
    const bool needs_mark = program->arch && program->arch->assembly.has_bare_register_numbers;
    const bool is_marked = text[0] && strchr(needs_mark ? "i" : "$#", text[0]);
    if (count == 1 && (is_marked || !needs_mark) && text[is_marked] &&
        parse_number(text + is_marked, &constant)) {
        arg->source = FROM_CONSTANT;
        arg->number = (u64)constant;
        return true;
    }
    return count == 1 && start_from_register(program, text, arg);
}

GArray *sdt_marker_operands(const Program *program, const SdtMarker *marker)
{
    GArray *operands = ARRAY_OF(FetchArg);
    g_auto(GStrv) words = g_regex_split_simple("(?<!,) +", marker->operands, G_REGEX_RAW, 0);
    for (char **word = words; *word; word++) {
        char *end;
        const i64 size = g_ascii_strtoll(*word, &end, 10);
        FetchArg arg = {.size = (u32)(size < 0 ? -(u64)size : (u64)size), .is_signed = size < 0};
        end += *end == 'f'; /* a float is fetched as its raw bits */
        if (*end != '@' || arg.size > sizeof(u64) || !parse_operand(program, end + 1, &arg))
            arg.size = 0;
        if (**word)
            g_array_append_val(operands, arg);
    }
    return operands;
}
