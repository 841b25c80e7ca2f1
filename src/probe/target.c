#include "probe/target.h"

#include "base/file/untrusted_file.h"
#include "base/text.h"
#include "probe/point.h"
#include "symbols/program/inlined_copies.h"
#include "symbols/program/kernel_program.h"
#include "system/host.h"
#include "system/kallsyms.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>

/* "libc" means libc.so.6; libc.so, if it exists, is a linker script. */
static char *library_in(const char *folder, const char *name)
{
    g_autofree char *versioned = g_strconcat(name, strstr(name, ".so") ? "." : ".so.", NULL);
    g_autoptr(GPtrArray) names = file_list(AT_FDCWD, folder);
    const char *found = NULL;
    FOR_EACH_POINTER(char, each, names)
        if (g_str_has_prefix(each, versioned) ? !found || str_equal(found, name)
                                              : str_equal(each, name))
            found = each;
    return found ? g_build_filename(folder, found, NULL) : NULL;
}

static char *find_library(const char *name)
{
    void *self = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo sizes;
    dlinfo(self, RTLD_DI_SERINFOSIZE, &sizes);
    g_autofree Dl_serinfo *folders = g_malloc(sizes.dls_size);
    *folders = sizes;
    dlinfo(self, RTLD_DI_SERINFO, folders);
    char *path = NULL;
    for (const Dl_serpath *folder = folders->dls_serpath; !path && sizes.dls_cnt--; folder++)
        path = library_in(folder->dls_name, name);
    return path;
}

char *probe_file_find(const char *typed)
{
    if (g_file_test(typed, G_FILE_TEST_IS_REGULAR))
        return g_strdup(typed);
    return strchr(typed, '/') ? NULL : g_find_program_in_path(typed) ?: find_library(typed);
}

static int open_file(const ProbeTargetOptions *options, const char *root, GError **error)
{
    auto_fd folder = options->namespace_pid ? open(root, O_PATH | O_CLOEXEC) : -1;
    g_autofree char *path = options->namespace_pid ? NULL : probe_file_find(options->file);
    const int fd = !options->namespace_pid ? open(path ?: options->file, O_PATH | O_CLOEXEC)
                   : folder >= 0           ? file_open_in_root(folder, options->file, O_PATH)
                                           : -1;
    if (fd < 0)
        error_set(error, error_kind(errno), "cannot open %s%s: %s", root,
                  options->namespace_pid && folder < 0 ? "" : options->file, g_strerror(errno));
    return fd;
}

static bool is_file_of(const char *path, int fd)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && file_is_same(&named, &opened);
}

static bool open_user_file(ProbeTarget *target, const ProbeTargetOptions *options,
                           const NamingOptions *naming, GError **error)
{
    g_autofree char *root = options->namespace_pid
                                ? g_strdup_printf("/proc/%" PRIu64 "/root", options->namespace_pid)
                                : g_strdup("");
    if ((target->fd = open_file(options, root, error)) < 0)
        return false;
    /* Use /proc/self/fd if the file is deleted or out of reach, or its path has spaces, which the
     * kernel does not accept. */
    g_autofree char *held = g_strdup(fd_path(target->fd).text);
    g_autofree char *real = g_file_read_link(held, NULL);
    g_autofree char *inside = g_strconcat(root, real, NULL);
    const char *path = real && is_file_of(real, target->fd) ? real
                       : is_file_of(inside, target->fd)     ? inside
                                                            : held;
    target->path = g_strdup(strpbrk(path, " \t\n\v\f\r#") ? held : path);
    g_autofree char *name = g_path_get_basename(real ?: options->file);
    target->name = g_intern_string(name);
    target->group = g_strdup_printf(
        "probe_%.*s",
        (int)MIN(strspn(name, NAME_CHARACTERS), LONGEST_PROBE_NAME - strlen("probe_")), name);
    return (target->program = program_open(path, naming, error));
}

/* The functions that the specs name. A source file has no copies, and an address needs none. */
static GPtrArray *functions_named(const GPtrArray *specs)
{
    GPtrArray *names = POINTERS_FREED_BY(g_free);
    FOR_EACH_POINTER(char, spec, specs) {
        g_auto(ProbePoint) point;
        if (probe_point_parse(&point, spec, NULL, NULL) &&
            !text_matches_any(point.name, "*.[ch] 0x*"))
            g_ptr_array_add(names, g_steal_pointer(&point.name));
    }
    return names;
}

static bool open_kernel(ProbeTarget *target, const ProbeTargetOptions *options,
                        const NamingOptions *naming, GError **error)
{
    target->group = g_strdup("probe");
    target->is_running_kernel = !options->is_offline || !naming->vmlinux;
    Program *program = target->program =
        options->module ? program_open_module(options->module, options->is_offline, naming, error)
                        : program_open_kernel(options->is_offline, naming, error);
    g_autoptr(GPtrArray) names = options->specs ? functions_named(options->specs) : NULL;
    if (program && program->debug && !options->skips_inlined)
        inlined_copies_add(program, names);
    return program;
}

ProbeTarget *probe_target_open(const ProbeTargetOptions *options, GError **error)
{
    NamingOptions naming = options->naming;
    naming.demangle = true;
    naming.detail = DETAIL_SYMBOLS | DETAIL_LINES | DETAIL_VARIABLES |
                    (options->skips_inlined ? 0 : DETAIL_INLINES);
    g_autoptr(ProbeTarget) target = g_new(ProbeTarget, 1);
    *target = (ProbeTarget){.kind = options->file ? PROBE_USER : PROBE_KERNEL,
                            .name = options->module ?: "the kernel",
                            .fd = -1,
                            .prefers_symbols = options->prefers_symbols};
    return (options->file ? open_user_file : open_kernel)(target, options, &naming, error)
               ? g_steal_pointer(&target)
               : NULL;
}

void probe_target_free(ProbeTarget *target)
{
    g_clear_pointer(&target->program, program_free);
    fd_close(&target->fd);
    g_free(target->group);
    g_free(target->path);
    g_free(target);
}

static bool name_is_ambiguous(const Program *program, const FunctionCopy *function)
{
    FOR_EACH(FunctionCopy, other, program->functions)
        if (other->entry != function->entry && function_is_symbol(other) &&
            str_equal(other->raw, function->raw) &&
            (!function->module || other->module == function->module))
            return true;
    return false;
}

/* The nearest symbol before an address, in the same section, that the kernel can find by name. */
static const FunctionCopy *unique_symbol_before(const Program *program, u64 address)
{
    const ElfSection *section = elf_file_section_of_address(program->file, address);
    for (u64 limit = address; section;) {
        const FunctionCopy *nearest = NULL;
        FOR_EACH(FunctionCopy, function, program->functions)
            if (function->size && !function->module && function->entry <= limit &&
                function->entry >= (nearest ? nearest->entry + 1 : section->header.sh_addr))
                nearest = function;
        if (!nearest || !name_is_ambiguous(program, nearest))
            return nearest;
        limit = saturating_subtract(nearest->entry, 1);
        section = limit ? section : NULL;
    }
    return NULL;
}

static char *place_by_symbol(const Program *program, u64 address)
{
    const FunctionCopy *symbol = unique_symbol_before(program, address);
    return symbol
               ? g_strdup_printf("%s%s%s+%" PRIu64, program->module ?: "",
                                 program->module ? ":" : "", symbol->raw, address - symbol->entry)
               : NULL;
}

static char *kernel_place(const ProbeTarget *target, const FunctionCopy *function, u64 address)
{
    const Program *program = target->program;
    const bool is_from_kallsyms = function && (function->module || !program->file);
    /* Code outside the text is freed once the kernel has booted. */
    if (!(is_from_kallsyms && function->module) && program->text_end &&
        (address < program->text_start || address >= program->text_end))
        return NULL;
    if (!is_from_kallsyms && program->file && (program->module || target->prefers_symbols))
        return place_by_symbol(program, address);
    if (is_from_kallsyms && !name_is_ambiguous(program, function))
        return g_strdup_printf("%s%s%s+%" PRIu64, function->module ?: "",
                               function->module ? ":" : "", function->raw,
                               address - function->entry);
    if (is_from_kallsyms && function->module)
        return g_strdup_printf("%#" PRIx64, address);
    return g_strdup_printf(KERNEL_ANCHOR "+%" PRIu64, address - program->text_start);
}

char *probe_target_place(const ProbeTarget *target, const FunctionCopy *function, u64 address)
{
    u64 offset;
    if (target->kind == PROBE_KERNEL)
        return kernel_place(target, function, address);
    return elf_file_offset_of(target->program->file, address, &offset)
               ? g_strdup_printf("%s:%#" PRIx64, target->path, offset)
               : NULL;
}

/* Linux's commit 533059281ee5 made it add the offset of "@+OFFSET" twice. Before this release,
 * kernels with the fix cannot be told from the others. */
#define FIRST_RIGHT_FILE_OFFSETS "7.3"

bool probe_target_write_address(const ProbeTarget *target, const CodeSite *site, bool is_return,
                                u64 address, GString *out)
{
    const Program *program = target->program;
    const i64 distance = (i64)(address - site->address);
    u64 offset = 0;
    if (target->kind != PROBE_USER)
        g_string_append_printf(out, "@" KERNEL_ANCHOR "%+" PRIi64,
                               (i64)(address - program->text_start));
    else if (program->file->header.e_type == ET_EXEC)
        g_string_append_printf(out, "@%#" PRIx64, address);
    else if (!is_return && program->arch && program->arch->probe_ip)
        g_string_append_printf(out, "%+" PRIi64 "(%%%s)", distance, program->arch->probe_ip);
    else if (strverscmp(host_release(), FIRST_RIGHT_FILE_OFFSETS) >= 0 &&
             elf_file_offset_of(program->file, site->address, &offset))
        /* The kernel uses only the distance from the probe, so this need not be within the file. */
        g_string_append_printf(out, "@+%" PRIi64, distance + (i64)offset);
    else
        return false;
    return true;
}
