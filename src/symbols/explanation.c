#include "symbols/explanation.h"

#include "symbols/contents.h"
#include "symbols/location.h"

typedef const Location *KnownLocation;

static const char *source_of_names(const BinaryContents *contents)
{
    if (contents->kallsyms)
        return contents->kallsyms->is_searched || contents->kallsyms->entries->len ? "kallsyms"
                                                                                   : NULL;
    if (contents->jit_dump || contents->jit_map)
        return contents->jit_dump ? "its jitdump" : "its JIT map";
    if (!contents->file || !contents->has_names)
        return NULL;
    if (contents->go_table)
        return "Go's table";
    if (contents->is_stripped)
        return contents->embedded ? ".dynsym and MiniDebugInfo" : ".dynsym alone";
    return contents->debug && elf_file_section_of_type(contents->debug, SHT_SYMTAB)
               ? "the debug file's .symtab"
               : ".symtab";
}

/* Returns how many of the located addresses have no name. */
static guint explain_search(const Binary *binary, MessageFunction *say, guint *located)
{
    BinaryContents *contents = binary->contents;
    LOCK_SCOPE(&contents->lock);
    const BuildId *id = &binary->identity.build_id;
    if (!contents->is_open || binary->identity.kind == BINARY_MARK)
        return 0;
    say("%s%s%s", binary->long_name, id->size ? ", build id " : "",
        id->size ? build_id_text(id).hex : "");
    if (contents->files.refusals)
        FOR_EACH_POINTER(char, refusal, contents->files.refusals)
            say("  tried %s", refusal);
    if (contents->file && contents->file->path)
        say("  file: %s", contents->file->path);
    if (contents->debug)
        say("  debug file: %s", contents->debug->path ?: "in the archive");
    const char *source = source_of_names(contents);
    if (source)
        say("  names: from %s", source);
    if (contents->has_sought_dwarf && !contents->debug_info && !contents->go_table)
        say("  no source lines or inlined functions, as no DWARF was found");

    guint unnamed = 0;
    if (contents->locations && contents->has_names) {
        FOR_EACH_POINTER(KnownLocation, location, intern_values(contents->locations)) {
            unnamed += !location_function(*location);
            ++*located;
        }
    }
    return unnamed;
}

void binary_explain(const Binary *binary, MessageFunction *say)
{
    guint located = 0;
    const guint unnamed = explain_search(binary, say, &located);
    if (unnamed)
        say("  no name for %u of %u addresses: %s", unnamed, located, binary_why_unnamed(binary));
}
