#include "symbols/program/program_open.h"

#include "symbols/contents.h"
#include "symbols/demangle.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/function_identity.h"
#include "symbols/program/inlined_copies.h"

#include <errno.h>
#include <unistd.h>

enum { VERSION_NUMBER = 0x7fff };

void program_add_symbol(Program *program, Bytes name, FunctionCopy function)
{
    char *raw = arena_string(&program->arena, (const char *)name.data,
                             strnlen((const char *)name.data, name.size));
    char *version = strchr(raw, '@');
    if (version) {
        function.version = version + strspn(version, "@");
        *version = '\0';
    }
    const char *suffixes = raw + function_stem_length(raw);
    g_autofree char *stem = g_strndup(raw, (size_t)(suffixes - raw));
    g_autofree char *readable = demangle(stem, false);
    const char *shown = readable ?: stem;
    function.raw = raw;
    function.name = str_equal(shown, raw) ? raw : arena_strdup(&program->arena, shown);
    if (strstr(suffixes, ".part") || strstr(suffixes, ".cold"))
        function.kind = FUNCTION_FRAGMENT;
    if (*raw)
        g_array_append_val(program->functions, function);
}

/* The names of the symbol versions that the file defines, by number. */
static GHashTable *version_names(const ElfFile *file)
{
    GHashTable *names = g_hash_table_new(NULL, NULL);
    const ElfSection *section = elf_file_section_of_type(file, SHT_GNU_verdef);
    Elf_Data *data = section ? elf_section_entries(file, section) : NULL;
    GElf_Verdef version;
    GElf_Verdaux name;
    for (u64 at = 0; data && at <= INT_MAX && gelf_getverdef(data, (int)at, &version);
         at += version.vd_next) {
        if (!(version.vd_flags & VER_FLG_BASE) && at + version.vd_aux <= INT_MAX &&
            gelf_getverdaux(data, (int)(at + version.vd_aux), &name))
            g_hash_table_insert(names, GUINT_TO_POINTER(version.vd_ndx),
                                elf_strptr(file->elf, section->header.sh_link, name.vda_name));
        if (!version.vd_next)
            break;
    }
    return names;
}

static u8 local_entry_of(const ElfFile *file, const GElf_Sym *entry)
{
    return file->header.e_machine == EM_PPC64 ? (u8)PPC64_LOCAL_ENTRY_OFFSET(entry->st_other) : 0;
}

static void add_table(Program *program, const ElfFile *file, u32 type)
{
    g_autoptr(GHashTable) versions = version_names(file);
    Cursor numbers = cursor_over(
        elf_section_read(file, type == SHT_DYNSYM ? elf_file_section_of_type(file, SHT_GNU_versym)
                                                  : NULL),
        file->swap);
    for (ElfSymbols at = elf_symbols_open(file, elf_file_section_of_type(file, type));
         elf_symbols_next(&at);) {
        const unsigned kind = GELF_ST_TYPE(at.entry.st_info),
                       number = cursor_u16(&numbers) & VERSION_NUMBER;
        if (at.name.size && at.entry.st_shndx != SHN_UNDEF &&
            (kind == STT_FUNC || kind == STT_GNU_IFUNC))
            program_add_symbol(
                program, at.name,
                (FunctionCopy){.version = g_hash_table_lookup(versions, GUINT_TO_POINTER(number)),
                               .kind = kind == STT_FUNC ? FUNCTION_PLAIN : FUNCTION_IFUNC,
                               .is_global = GELF_ST_BIND(at.entry.st_info) == STB_GLOBAL,
                               .entry = elf_symbol_address(file, &at.entry),
                               .local_entry = local_entry_of(file, &at.entry),
                               .size = at.entry.st_size});
    }
}

static void add_elf_symbols(Program *program)
{
    const BinaryContents *contents = program->binary->contents;
    add_table(program, program->file, SHT_DYNSYM);
    add_table(program, contents->embedded ?: program->named, SHT_SYMTAB);
    if (!contents->symbols)
        return;
    for (size_t i = 0; i < symbol_table_count(contents->symbols); i++) {
        const Symbol symbol = symbol_table_at(contents->symbols, i);
        if (symbol.is_plt_stub && symbol.raw_name.size)
            program_add_symbol(program, symbol.raw_name,
                               (FunctionCopy){.version = "plt",
                                              .kind = FUNCTION_PLT_STUB,
                                              .entry = symbol.start,
                                              .size = symbol.size});
    }
}

Program *program_new(const NamingOptions *options)
{
    Program *program = g_new(Program, 1);
    *program = (Program){.functions = ARRAY_OF(FunctionCopy),
                         .instructions = instruction_reader_new(),
                         .catalog = catalog_new(options)};
    return program;
}

void program_free(Program *program)
{
    g_clear_pointer(&program->cfi, cfi_reader_free);
    instruction_reader_free(program->instructions);
    catalog_free(program->catalog);
    g_array_unref(program->functions);
    arena_clear(&program->arena);
    g_free(program->path);
    g_free(program);
}

/* A probe goes in this very file, so --symfs may supply only its debug file. */
const Binary *program_add_binary(Program *program, const char *path, ElfFile *file)
{
    const Binary *binary =
        catalog_add(program->catalog, (BinaryIdentity){.kind = BINARY_FILE, .path = path});
    binary->contents->file = file;
    binary->contents->is_open = true;
    return binary;
}

bool program_read(Program *program, const char *path, ElfFile *file, GError **error)
{
    const Binary *binary = program->binary = program_add_binary(program, path, file);
    program->file = file;
    if (!file && access(path, R_OK) != 0)
        return fail(error, error_kind(errno), "cannot read %s: %s", path, g_strerror(errno));
    if (!file || !file->segments->len)
        return fail(
            error, ERROR_DAMAGED,
            "%s is neither a program nor a library in ELF (for a script, probe its interpreter)",
            path);
    binary_locate(binary, 0); /* which reads its symbols */
    const BinaryContents *contents = binary->contents;
    program->path = g_strdup(path);
    program->named = contents->debug && elf_file_section_of_type(contents->debug, SHT_SYMTAB)
                         ? contents->debug
                         : file;
    program->debug = contents_debug_info(binary->contents);
    program->arch = arch_of_machine(file->header.e_machine);
    program->cfi = cfi_reader_new(binary, program->arch);
    add_elf_symbols(program);
    return true;
}

Program *program_open(const char *path, const NamingOptions *options, GError **error)
{
    g_autoptr(Program) program = program_new(options);
    if (!program_read(program, path, elf_file_open(path), error))
        return NULL;
    if (program->debug && options->detail & DETAIL_INLINES)
        inlined_copies_add(program, NULL);
    return g_steal_pointer(&program);
}
