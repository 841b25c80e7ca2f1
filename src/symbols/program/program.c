#include "symbols/program/program.h"

#include "base/error.h"
#include "base/file/file.h"
#include "perfdata/abi.h"
#include "symbols/catalog.h"
#include "symbols/contents.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/program/function_list.h"
#include "system/host.h"
#include "system/kallsyms.h"

#include "symbols/instructions/instruction_reader.h"
#include <errno.h>
#include <fcntl.h>

enum { MOST_ORIGINS = 16 };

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
        catalog_add(program->catalog, (BinaryIdentity){BINARY_FILE, path});
    const ElfFile *file = program->file = binary_file(binary);
    if (!file && access(path, R_OK) != 0)
        return fail(error, error_kind(errno), "cannot read %s: %s", path, g_strerror(errno));
    if (!file || !file->segments->len)
        return fail(
            error, ERROR_INVALID,
            "%s is neither a program nor a library in ELF (for a script, probe its interpreter)",
            path);
    binary_locate(binary, 0); /* which reads its symbols */
    const BinaryContents *contents = binary->contents;
    program->path = g_strdup(path);
    program->named = contents->debug && elf_file_section_of_type(contents->debug, SHT_SYMTAB)
                         ? contents->debug
                         : file;
    program->debug = binary_debug_info(binary);
    program->cfi = cfi_reader_new(binary, file->header.e_machine);
    function_list_add_symbols(program);
    if (program->debug && catalog_detail(program->catalog) & DETAIL_INLINES)
        function_list_add_inlined(program);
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
        return fail(error, ERROR_INVALID, "%s is not a kernel that has symbols (give its vmlinux)",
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

    const Binary *kernel = catalog_add(
        program->catalog, (BinaryIdentity){BINARY_KERNEL, KERNEL_NAME, host_kernel_build_id()});
    const ElfFile *vmlinux = module ? NULL : binary_file(kernel);
    if (own.vmlinux && !module && !vmlinux)
        return fail_null(
            error, ERROR_INVALID,
            "%s is not the vmlinux of the running kernel (only --definition takes another's)",
            own.vmlinux);
    if (vmlinux && !read_vmlinux(program, vmlinux->path, error))
        return NULL;
    g_autoptr(GBytes) listing = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    function_list_add_listed(program, bytes_view(listing), module);
    if (module && !program->functions->len)
        return fail_null(error, ERROR_INVALID, "the module %s is not loaded (see lsmod)", module);
    return program->functions->len
               ? g_steal_pointer(&program)
               : fail_null(error, ERROR_INVALID,
                           "the kernel does not list its symbols (give its vmlinux with -k)");
}

bool scope_holds(const DebugUnit *unit, Dwarf_Die *scope, u64 address)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         (next = split_unit_ranges(unit->body, scope, next, &base, &start, &end)) > 0;)
        if (address >= start && address < end)
            return true;
    return false;
}

u64 scope_entry(const DebugUnit *unit, Dwarf_Die *scope)
{
    Dwarf_Attribute stated;
    Dwarf_Addr base, start, end;
    Dwarf_Word offset = 0;
    if (dwarf_attr(scope, DW_AT_entry_pc, &stated)) {
        if (dwarf_formaddr(&stated, &start) == 0)
            return start;
        dwarf_formudata(&stated, &offset);
    }
    return split_unit_ranges(unit->body, scope, 0, &base, &start, &end) > 0 && start > 1
               ? start + offset
               : 0;
}

const void *scope_origin(Dwarf_Die *scope)
{
    Dwarf_Die origin = *scope;
    for (int i = 0; i < MOST_ORIGINS && dwarf_hasattr(&origin, DW_AT_abstract_origin); i++)
        die_follow(&origin, DW_AT_abstract_origin, &origin);
    return origin.addr;
}

Dwarf_Die *program_scope_at(const Program *program, DebugUnit *unit, u64 address)
{
    FOR_EACH(Dwarf_Die, scope, debug_info_inlines(program->debug, unit)->functions)
        if (scope_holds(unit, scope, address))
            return scope;
    return NULL;
}

CodeSite program_site_at(const Program *program, u64 address)
{
    CodeSite site = {address, program->debug ? debug_info_unit_at(program->debug, address) : NULL};
    if (site.unit) {
        InlinedCall *call =
            inline_index_find(debug_info_inlines(program->debug, site.unit), address);
        site.scope = call ? &call->entry : program_scope_at(program, site.unit, address);
        site.is_entry = site.scope && scope_entry(site.unit, site.scope) == address;
    }
    return site;
}

bool program_describe(const Program *program, FunctionCopy *function)
{
    if (!function->unit && program->debug && !function->module) {
        function->unit = debug_info_unit_at(program->debug, function->entry);
        function->scope =
            function->unit ? program_scope_at(program, function->unit, function->entry) : NULL;
    }
    return function->scope;
}

Scope program_declaration(const Program *program, DebugUnit *unit, Dwarf_Die *scope)
{
    /* The number is into the table of the unit that has the attribute, which after LTO is another.
     * A split unit's table is its skeleton's. */
    Dwarf_Attribute attribute;
    Dwarf_Die holder = unit->root;
    Dwarf_Word number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(scope, DW_AT_decl_file, &attribute), &number) != 0 ||
        (!unit->body && !dwarf_cu_die(attribute.cu, &holder, NULL, NULL, NULL, NULL, NULL, NULL)) ||
        dwarf_getsrcfiles(&holder, &files, NULL) != 0)
        return (Scope){0};
    return (Scope){NULL,
                   debug_info_path(program->debug, unit, dwarf_filesrc(files, number, NULL, NULL)),
                   die_number(scope, DW_AT_decl_line)};
}

const FunctionCopy *program_function_at(const Program *program, u64 address)
{
    FOR_EACH(FunctionCopy, function, program->functions)
        if (address - function->entry < function->size && !function->module)
            return function;
    return NULL;
}
