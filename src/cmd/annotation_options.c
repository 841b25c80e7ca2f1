#include "cmd/annotation_options.h"

#include "analysis/annotation.h"

static bool parse_strip(void *target, const char *text, GError **error)
{
    return str_equal(text, "0") || option_count(target, text, error);
}

#define AT(member) offsetof(AnnotationOptions, member)

const Option annotation_options[] = {
    {0, "source", NULL, "show source with the instructions (default; or --no-source)", AT(source),
     option_choice},
    {0, "prefix", "DIR", "look for source files under DIR", AT(search.prefix), option_text},
    {0, "prefix-strip", "N", "and leave out the first N folders of their paths", AT(search.strip),
     parse_strip},
    {0, "objdump", "PROGRAM", "disassemble with this objdump", AT(disassembler.objdump),
     option_text},
    {'M', "disassembler-style", "STYLE", "give objdump this -M, such as intel",
     AT(disassembler.style), option_text},
    OPTIONS_END,
};
