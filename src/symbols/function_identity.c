#include "symbols/function_identity.h"

#include "base/path_tails.h"
#include "base/text.h"
#include "symbols/contents.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/declaration.h"
#include "symbols/elf/elf_symbols.h"

/* Some names are in every compilation unit, and each DWARF lookup reads a unit's line table. */
enum { MOST_LOOKED_UP = 64 };
/* Indexing all the symbols costs about this many scans of them, and a report needs only a few. */
enum { MOST_SCANS = 16 };

/* One symbol of a function. */
typedef struct Definition {
    Bytes name;
    u64 start;
    Bytes unit_name; /* from the STT_FILE symbol, which has no folders */
    u32 unit;        /* 0: not known */
    bool is_global;
    struct Definition *next;  /* with the same stem */
    struct Definition *owner; /* the definition that represents all clones of this function */
    const char *file, *source;
    const char *linked_source; /* what `source` is without debug information */
} Definition;

typedef struct {
    Definition *first, *last;
    bool is_scanned;
} NameGroup;

static const char *const clone_suffixes[] = {".constprop",  ".isra",        ".part", ".cold",
                                             ".localalias", ".specialized", NULL};
static const char *const unit_suffixes[] = {".lto_priv", ".llvm", ".__uniq", NULL};

static size_t match_length(const char *text, const char *const *suffixes)
{
    for (; *suffixes; suffixes++)
        if (g_str_has_prefix(text, *suffixes) && strchr(".", text[strlen(*suffixes)]))
            return strlen(*suffixes);
    return 0;
}

static size_t suffix_length(const char *text)
{
    const size_t digits = strspn(text + 1, G_CSET_DIGITS);
    if (digits)
        return 1 + digits;
    return match_length(text, clone_suffixes) ?: match_length(text, unit_suffixes);
}

static bool is_all_suffixes(const char *text)
{
    if (g_ascii_isdigit(text[1]))
        return false;
    for (size_t length; *text == '.' && (length = suffix_length(text));)
        text += length;
    return !*text;
}

static bool is_mangled(Bytes name)
{
    return bytes_equal_string(bytes_slice(name, 0, 2), "_Z");
}

size_t function_stem_length(const char *name)
{
    const char *end = strchrnul(name, '.');
    while (*end && (end == name || !is_all_suffixes(end)))
        end = strchrnul(end + 1, '.');
    return (size_t)(end - name);
}

static Bytes until_nul(Bytes name)
{
    return bytes_of(name.data, name.data ? strnlen((const char *)name.data, name.size) : 0);
}

static Bytes stem_of(Bytes name)
{
    const u8 *dot = name.size ? memchr(name.data, '.', name.size) : NULL;
    if (!dot || is_mangled(name))
        return dot ? bytes_of(name.data, (size_t)(dot - name.data)) : name;
    g_autofree char *text = g_strndup((const char *)name.data, name.size);
    return bytes_of(name.data, function_stem_length(text));
}

/* A legacy Rust symbol ends in "17h", sixteen digits and "E". Returns the "h", or NULL. */
static const char *rust_hash(const Symbol *function)
{
    const Bytes name = until_nul(function->raw_name);
    if (!is_mangled(name))
        return NULL;
    const u8 *hash = name.data, *end = name.data + name.size;
    for (; (hash = memmem(hash, (size_t)(end - hash), "17h", 3)) && end - hash >= 20; hash++)
        if (hash[19] == 'E' && strspn((const char *)hash + 3, "0123456789abcdef") == 16)
            return (const char *)hash + 2;
    return NULL;
}

char *function_hashed_name(const Symbol *function)
{
    const char *hash = is_mangled(bytes_of_string(function->name)) ? NULL : rust_hash(function);
    return hash ? g_strdup_printf("%s::%.17s", function->name, hash) : NULL;
}

/* Rust's v0 symbols demangle to names that are already unique. */
bool function_can_share_name(const Binary *binary, const Symbol *function)
{
    return !binary_is_jit(binary) && !function->is_plt_stub &&
           !bytes_equal_string(bytes_slice(until_nul(function->raw_name), 0, 2), "_R");
}

/* The lock must be held. */
static Dwarf_Die *entry_of(const Location *location, const Symbol *function)
{
    const Binary *binary = location->binary;
    DebugInfo *info = binary->contents->debug_info;
    if (!info && !function->is_inlined)
        info = contents_all_debug_info(binary->contents);
    return info ? debug_info_entry_at(info, location->address,
                                      function->is_inlined ? function : NULL)
                : NULL;
}

static char *rust_signature(const Location *location, const Symbol *function)
{
    LOCK_SCOPE(&location->binary->contents->lock);
    Dwarf_Die *entry = entry_of(location, function);
    return entry ? declaration_rust_name(entry, function->name) : NULL;
}

/* Go's table may leave out an instance's type arguments, but its ELF symbol has them. */
static char *go_signature(const Binary *binary, const Symbol *function)
{
    LOCK_SCOPE(&binary->contents->lock);
    const ElfFile *file = binary->contents->debug ?: binary->contents->file;
    if (!file || function->is_inlined)
        return NULL;
    for (ElfSymbols at = elf_symbols_open_fullest(file); elf_symbols_next(&at);) {
        if (at.entry.st_value != function->start || GELF_ST_TYPE(at.entry.st_info) != STT_FUNC ||
            !at.entry.st_size)
            continue;
        g_autofree char *text = g_strndup((const char *)at.name.data, at.name.size);
        return text ? text_dup_printable(text) : NULL;
    }
    return NULL;
}

char *function_signature(const Location *location, const Symbol *function)
{
    if (strstr(function->name, GO_ELIDED_TYPES))
        return go_signature(location->binary, function);
    if (rust_hash(function) && !is_mangled(bytes_of_string(function->name)))
        return rust_signature(location, function);
    const Bytes stem = stem_of(until_nul(function->raw_name));
    if (!is_mangled(stem) || is_mangled(bytes_of_string(function->name)))
        return NULL;
    g_autofree char *mangled = g_strndup((const char *)stem.data, stem.size);
    g_autofree char *readable = demangle(g_strdelimit(mangled, "@", '\0'), true);
    return readable ? text_dup_printable(readable) : NULL;
}

static NameGroup *group_of(BinaryContents *contents, Bytes name)
{
    const Bytes stem = stem_of(name);
    const u64 hash = intern_hash_bytes(stem.data, stem.size);
    return intern(contents->definitions, &hash, sizeof hash);
}

static void add(BinaryContents *contents, const Definition *definition)
{
    NameGroup *group = group_of(contents, definition->name);
    Definition *added = arena_copy(&contents->arena, definition, sizeof *definition);
    *(group->last ? &group->last->next : &group->first) = added;
    group->last = added;
}

/* Whether a scan adds a symbol. One for no stem in particular adds all that are still missing. */
static inline bool is_scanned_for(BinaryContents *contents, Bytes stem, Bytes name)
{
    if (!name.data)
        return false;
    if (!stem.size)
        return !group_of(contents, until_nul(name))->is_scanned;
    return name.size >= stem.size && name.data[0] == stem.data[0] &&
           memcmp(name.data, stem.data, stem.size) == 0 &&
           stem_of(until_nul(name)).size == stem.size;
}

static void add_kallsyms(BinaryContents *contents, Bytes stem)
{
    g_autoptr(GArray) entries = kallsyms_table_entries(contents->kallsyms, stem);
    FOR_EACH(KallsymsEntry, entry, entries) {
        const Bytes name = kallsyms_table_name(contents->kallsyms, entry);
        if (is_scanned_for(contents, stem, name))
            add(contents, &(Definition){.name = name, .start = entry->address});
    }
}

/* False for the units that link-time optimisation makes. */
static bool names_source(Bytes unit)
{
    return unit.size && unit.data[0] != '<' &&
           !bytes_equal_string(bytes_slice(unit, unit.size - 2, 2), ".o");
}

/* Each unit's local symbols follow an STT_FILE symbol that names the unit. */
static void add_table(BinaryContents *contents, const ElfFile *file, Bytes stem)
{
    Definition unit = {0};
    for (ElfSymbols at = elf_symbols_open_fullest(file); elf_symbols_next(&at);) {
        const unsigned type = GELF_ST_TYPE(at.entry.st_info);
        if (type == STT_FILE) {
            const Bytes name = until_nul(at.name);
            unit = names_source(name) ? (Definition){.unit_name = name, .unit = (u32)at.next - 1}
                                      : (Definition){0};
        } else if (type == STT_FUNC && at.entry.st_shndx != SHN_UNDEF && at.name.size &&
                   at.name.data[0] && is_scanned_for(contents, stem, at.name)) {
            Definition function = GELF_ST_BIND(at.entry.st_info) == STB_LOCAL
                                      ? unit
                                      : (Definition){.is_global = true};
            function.name = until_nul(at.name);
            function.start = at.entry.st_value;
            add(contents, &function);
        }
    }
}

static void add_go_instances(BinaryContents *contents, const GoTable *table, Bytes stem)
{
    GoFunction function;
    for (u64 i = 0; i < table->function_count; i++)
        if (go_table_nth_function(table, i, &function) && strstr(function.name, GO_ELIDED_TYPES) &&
            is_scanned_for(contents, stem, bytes_of_string(function.name)))
            add(contents,
                &(Definition){.name = bytes_of_string(function.name), .start = function.address});
}

static void scan_symbols(BinaryContents *contents, Bytes stem)
{
    if (contents->kallsyms) {
        add_kallsyms(contents, stem);
        return;
    }
    if (contents->debug && elf_file_section_of_type(contents->debug, SHT_SYMTAB))
        add_table(contents, contents->debug, stem);
    else if (contents->file)
        add_table(contents, contents->file, stem);
    if (contents->embedded)
        add_table(contents, contents->embedded, stem);
    if (contents->go_table)
        add_go_instances(contents, contents->go_table, stem);
}

/* The list of the definitions that have the stem of `name`. */
static Definition *definitions_like(BinaryContents *contents, Bytes name)
{
    contents->definitions = contents->definitions ?: intern_table_new(sizeof(NameGroup));
    NameGroup *group = group_of(contents, name);
    if (!group->is_scanned && contents->definition_scans <= MOST_SCANS && name.size) {
        scan_symbols(contents,
                     ++contents->definition_scans > MOST_SCANS ? (Bytes){0} : stem_of(name));
        group->is_scanned = true;
    }
    return group->first;
}

#define FOR_EACH_DEFINITION(each, first) for (Definition *each = (first); each; each = each->next)

/* The name of the function that this is a clone of: "f.lto_priv.1" for "f.lto_priv.1.cold". */
static Bytes original_name(const Definition *definition)
{
    g_autofree char *text = g_strndup((const char *)definition->name.data, definition->name.size);
    const char *end = text + stem_of(definition->name).size;
    while (*end && !match_length(end, clone_suffixes))
        end = strchrnul(end + 1, '.');
    return bytes_of(definition->name.data, (size_t)(end - text));
}

static bool is_clone(const Definition *definition)
{
    return original_name(definition).size < definition->name.size;
}

static void *intern_in_unit(InternTable *table, Bytes name, u32 unit, u32 number)
{
    const u64 key[] = {intern_hash_bytes(name.data, name.size), unit, number};
    return intern(table, key, sizeof key);
}

/* Sets each definition's owner, and returns how many functions there are. A clone belongs to the
 * original in its unit, or else to the global function. Where units are unknown, as in kallsyms,
 * the nth symbol of a name belongs to the nth function. */
static u32 find_owners(Definition *first)
{
    g_autoptr(InternTable) counts = intern_table_new(sizeof(u32));
    g_autoptr(InternTable) owners = intern_table_new(sizeof(Definition *));
    Definition *global = NULL;
    u32 count = 0;
    for (int are_clones = 0; are_clones <= 1; are_clones++) {
        FOR_EACH_DEFINITION(each, first) {
            if (is_clone(each) != are_clones)
                continue;
            const u32 number = (*(u32 *)intern_in_unit(counts, each->name, each->unit, 0))++;
            Definition **owner = intern_in_unit(owners, original_name(each), each->unit, number);
            *owner = *owner ?: are_clones && global ? global : each;
            each->owner = *owner;
            global = global ?: each->is_global ? each : NULL;
            count += each->owner == each;
        }
    }
    return count;
}

/* `outward` is 0 for the enclosing function, 1 for the call inlined into that, and so on. */
static const char *file_at(const Binary *binary, u64 address, u32 outward)
{
    DebugInfo *info = contents_all_debug_info(binary->contents);
    Scope scopes[DEEPEST_INLINING];
    const u32 depth = info ? debug_info_locate(info, address, scopes) : 0;
    return outward < depth ? scopes[depth - 1 - outward].file : NULL;
}

/* Corrects the owners by DWARF. Symbols cannot show that functions in two units are one function
 * from a header, nor whether C's "f.isra.0" is a clone of a static or of the global function. */
static void find_owners_by_file(const Binary *binary, Definition *first)
{
    FOR_EACH_DEFINITION(each, first) {
        const char *file = file_at(binary, each->start, 0);
        g_autofree char *plain = file ? g_canonicalize_filename(file, "/") : NULL;
        each->file = file ? text_printable(&binary->contents->arena, plain + (*file != '/')) : NULL;
    }
    FOR_EACH_DEFINITION(each, first) {
        Definition *owner = NULL;
        FOR_EACH_DEFINITION(other, each->file ? first : NULL)
            if (g_strcmp0(other->file, each->file) == 0 && (!owner || other->is_global))
                owner = other;
        each->owner = owner ?: each->owner;
    }
    FOR_EACH_DEFINITION(each, first)
        each->owner = each->owner->owner;
}

static void write_file(const Definition *owner, PathTails *tails, GString *out)
{
    g_string_truncate(out, 0);
    if (owner->is_global)
        return;
    const char *tail = owner->file ? path_tails_find(tails, owner->file) : NULL;
    if (owner->file)
        text_add(out, tail ?: owner->file);
    else if (owner->unit)
        text_untrusted_bytes(out, (const char *)owner->unit_name.data, owner->unit_name.size);
    const char *slash = tail ? NULL : strrchr(out->str, '/');
    g_string_erase(out, 0, slash ? slash + 1 - out->str : 0);
}

static void name_owners(Definition *first, Arena *arena)
{
    typedef struct {
        u32 all, named;
    } Counts;
    g_autoptr(PathTails) tails = path_tails_new();
    g_autoptr(InternTable) by_file = intern_table_new(sizeof(Counts));
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_DEFINITION(each, first)
        if (each->owner == each && each->file)
            path_tails_add(tails, 0, each->file);
    FOR_EACH_DEFINITION(each, first) {
        write_file(each, tails, text);
        ((Counts *)intern(by_file, text->str, text->len))->all += each->owner == each;
    }
    FOR_EACH_DEFINITION(each, first) {
        write_file(each, tails, text);
        Counts *counts = intern(by_file, text->str, text->len);
        if (each->owner == each && counts->all > 1)
            g_string_append_printf(text, "%s#%u", text->len ? " " : "", ++counts->named);
        each->source = arena_string(arena, text->str, text->len);
    }
}

/* Returns the list of definitions that have the function's stem, with owners and sources set. */
static Definition *resolved_group(const Binary *binary, const Symbol *function)
{
    BinaryContents *contents = binary->contents;
    Definition *first = definitions_like(contents, until_nul(function->raw_name));
    if (!first || first->owner)
        return first;
    const u32 functions = find_owners(first);
    u32 all = 0, whole = 0;
    FOR_EACH_DEFINITION(each, first) {
        all++;
        whole += !memmem(each->name.data, each->name.size, ".cold", strlen(".cold"));
    }
    name_owners(first, &contents->arena);
    FOR_EACH_DEFINITION(each, first)
        each->linked_source = each->owner->source;
    if ((is_mangled(first->name) ? functions : whole) > 1 && all <= MOST_LOOKED_UP &&
        !strstr(function->name, GO_ELIDED_TYPES)) {
        find_owners_by_file(binary, first);
        name_owners(first, &contents->arena);
        contents_release_pages(contents);
    }
    return first;
}

static const char *source_of(const Binary *binary, const Symbol *function, bool by_symbols_only)
{
    LOCK_SCOPE(&binary->contents->lock);
    FOR_EACH_DEFINITION(each, resolved_group(binary, function))
        if (each->start == function->start)
            return by_symbols_only ? each->linked_source : each->owner->source;
    return "";
}

const char *binary_function_source(const Binary *binary, const Symbol *function)
{
    return source_of(binary, function, false);
}

const char *binary_function_linked_source(const Binary *binary, const Symbol *function)
{
    return source_of(binary, function, true);
}

bool binary_defines(const Binary *binary, const Symbol *function, const char *source)
{
    LOCK_SCOPE(&binary->contents->lock);
    FOR_EACH_DEFINITION(each, resolved_group(binary, function))
        if (!source || str_equal(each->owner->source, source) ||
            str_equal(each->linked_source, source))
            return true;
    return false;
}

const char *location_inlined_file(const Location *location, const Symbol *function)
{
    LOCK_SCOPE(&location->binary->contents->lock);
    for (u32 level = 0; level < location->depth; level++)
        if (location->scopes[level].symbol == function)
            return file_at(location->binary, location->address, location->depth - 1 - level);
    return NULL;
}

char *location_inlined_place(const Location *location, const Symbol *function)
{
    LOCK_SCOPE(&location->binary->contents->lock);
    Dwarf_Die *entry = entry_of(location, function);
    return entry ? declaration_context(entry) : NULL;
}
