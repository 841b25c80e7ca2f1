#include "cli/shared_options/annotation_options.h"

#include "ui/annotation/code_lines.h"

#define AT(member) offsetof(AnnotationOptions, member)

const Option annotation_options[] = {
    {0, "source", NULL, "show source with the instructions (default; or --no-source)", AT(source),
     option_choice},
    {0, "code-with-type", NULL, "show the type and the field that each instruction touches",
     AT(shows_types), option_flag},
    {0, "prefix", "DIR", "look for source files under DIR", AT(search.prefix), option_text},
    {0, "prefix-strip", "N", "and leave out the first N folders of their paths", AT(search.strip),
     option_number},
    {0, "private-source", NULL, "as root, also show source files that others may not read",
     AT(search.shows_private), option_flag},
    {0, "objdump", "PROGRAM", "disassemble with this objdump", AT(disassembler.objdump),
     option_text},
    {'M', "disassembler-style", "STYLE", "give objdump this -M, such as intel",
     AT(disassembler.style), option_text},
    OPTIONS_END,
};

const ConfigKey annotation_config_keys[] = {
    {"annotate.objdump", "--objdump="},
    {"annotate.disassembler_style", "--disassembler-style="},
    {"annotate.hide_src_code", .on = "--no-source", .off = "--source"},
    {0},
};

static bool parse_share(void *target, const char *text, GError **error)
{
    PercentType *measure = target;
    for (unsigned kind = 0; kind < KINDS_OF_SHARE; kind++) {
        g_autofree char *name = g_strdelimit(g_strdup(measure_share_name(measure)), " ", '-');
        if (str_equal(name, text))
            return true;
        measure_next_share(measure);
    }
    return fail(error, ERROR_INVALID,
                "'%s' is not local-period, local-hits, global-period or global-hits", text);
}

const Option code_style_options[] = {
    {0, "asm-raw", NULL, "show each instruction's bytes", offsetof(CodeStyle, shows_bytes),
     option_flag},
    {0, "percent-type", "TYPE", "local-period (default), local-hits, global-period or global-hits",
     offsetof(CodeStyle, measure), parse_share},
    OPTIONS_END,
};
