#include "symbols/program/program_open.h"

#include "base/file/file.h"
#include "perfdata/abi.h"
#include "symbols/contents.h"
#include "symbols/demangle.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/function_identity.h"
#include "system/host.h"
#include "system/kallsyms.h"

#include <errno.h>
#include <fcntl.h>

enum { VERSION_NUMBER = 0x7fff };

static void add_symbol(Program *program, Bytes name, FunctionCopy function)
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
            add_symbol(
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
            add_symbol(program, symbol.raw_name,
                       (FunctionCopy){.version = "plt",
                                      .kind = FUNCTION_PLT_STUB,
                                      .entry = symbol.start,
                                      .size = symbol.size});
    }
}

/* gcc may split a function in two, and then inline the second part back into the first. The call
 * site of that inlined part is the function's own declaration line. */
static bool is_rest_of_caller(const Program *program, DebugUnit *unit, InlinedCall *call, u64 entry)
{
    if (die_number(&call->entry, DW_AT_call_line) != die_number(&call->entry, DW_AT_decl_line))
        return false;
    InlinedCall *caller = inline_index_caller(&unit->inlines, call);
    Dwarf_Die *around =
        caller ? &caller->entry : debug_info_subprogram_at(program->debug, unit, entry);
    return around && scope_origin(around) == scope_origin(&call->entry);
}

static void add_inlined_copies(Program *program)
{
    FOR_EACH_POINTER(DebugUnit, unit, debug_info_units(program->debug)) {
        FOR_EACH(InlinedCall, call, debug_info_inlines(program->debug, unit)->calls) {
            const Symbol *symbol = debug_info_function(program->debug, &call->entry);
            const u64 entry = scope_entry(unit, &call->entry);
            if (!symbol || !entry)
                continue;
            ARRAY_ADD(FunctionCopy, program->functions, .name = symbol->name,
                      .raw = (const char *)symbol->raw_name.data, .entry = entry, .unit = unit,
                      .scope = &call->entry,
                      .kind = is_rest_of_caller(program, unit, call, entry) ? FUNCTION_FRAGMENT
                                                                            : FUNCTION_INLINED);
        }
    }
}

/* Adds the functions of one module, or else all that vmlinux does not have. */
static void add_from_kallsyms(Program *program, Bytes listing, const char *module)
{
    const char *current = NULL;
    KallsymsLine line;
    for (Cursor rest = cursor_over(listing, false); kallsyms_next(&rest, &line);) {
        const Bytes owner = bytes_slice(line.module, 1, line.module.size - 2);
        if (!strchr("tTwW", line.type) ||
            (module ? !bytes_equal_string(owner, module) : !owner.size && program->file))
            continue;
        if (owner.size && !(current && bytes_equal_string(owner, current)))
            current = arena_string(&program->arena, (const char *)owner.data, owner.size);
        if (bytes_equal_string(line.name, KERNEL_ANCHOR))
            program->text_start = line.address;
        else if (bytes_equal_string(line.name, "_etext"))
            program->text_end = line.address;
        else
            add_symbol(
                program, line.name,
                (FunctionCopy){.module = owner.size ? current : NULL, .entry = line.address});
    }
}

static Program *program_new(const NamingOptions *options)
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

static bool read_file(Program *program, const char *path, GError **error)
{
    const Binary *binary = program->binary =
        catalog_add(program->catalog, (BinaryIdentity){.kind = BINARY_FILE, .path = path});
    const ElfFile *file = program->file = binary_file(binary);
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
    if (program->debug && catalog_options(program->catalog)->detail & DETAIL_INLINES)
        add_inlined_copies(program);
    return true;
}

Program *program_open(const char *path, const NamingOptions *options, GError **error)
{
    g_autoptr(Program) program = program_new(options);
    return read_file(program, path, error) ? g_steal_pointer(&program) : NULL;
}

static bool read_vmlinux(Program *program, const char *path, GError **error)
{
    if (!read_file(program, path, error))
        return false;
    if (!elf_symbols_address_of(program->named, KERNEL_ANCHOR, &program->text_start) ||
        !elf_symbols_address_of(program->named, "_etext", &program->text_end))
        return fail(error, ERROR_DAMAGED, "%s is not a kernel that has symbols (give its vmlinux)",
                    path);
    return true;
}

Program *program_open_kernel(const char *module, bool is_offline, const NamingOptions *options,
                             GError **error)
{
    NamingOptions own = *options;
    own.os_release = host_release();
    g_autoptr(Program) program = program_new(&own);
    program->is_kernel = true;
    if (is_offline && own.vmlinux)
        return read_vmlinux(program, own.vmlinux, error) ? g_steal_pointer(&program) : NULL;

    const Binary *kernel =
        catalog_add(program->catalog, (BinaryIdentity){.kind = BINARY_KERNEL,
                                                       .path = KERNEL_NAME,
                                                       .build_id = host_kernel_build_id()});
    const ElfFile *vmlinux = module ? NULL : binary_file(kernel);
    if (own.vmlinux && !module && !vmlinux)
        return fail_null(
            error, ERROR_INVALID,
            "%s is not the vmlinux of the running kernel (only --definition takes another's)",
            own.vmlinux);
    if (vmlinux && !read_vmlinux(program, vmlinux->path, error))
        return NULL;
    g_autoptr(GBytes) listing = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    add_from_kallsyms(program, bytes_view(listing), module);
    if (module && !program->functions->len)
        return fail_null(error, ERROR_NOT_FOUND, "the module %s is not loaded (see lsmod)", module);
    return program->functions->len
               ? g_steal_pointer(&program)
               : fail_null(error, ERROR_UNSUPPORTED,
                           "the kernel does not list its symbols (give its vmlinux with -k)");
}
