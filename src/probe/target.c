#include "probe/target.h"

#include "base/file/untrusted_file.h"
#include "base/text.h"
#include "symbols/program/program_open.h"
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

ProbeTarget *probe_target_open(const ProbeTargetOptions *options, GError **error)
{
    const NamingOptions naming = {.vmlinux = options->vmlinux,
                                  .demangle = true,
                                  .debuginfod = options->debuginfod,
                                  .detail = DETAIL_SYMBOLS | DETAIL_LINES | DETAIL_VARIABLES |
                                            (options->skips_inlined ? 0 : DETAIL_INLINES)};
    g_autoptr(ProbeTarget) target = g_new(ProbeTarget, 1);
    *target = (ProbeTarget){.kind = options->file ? PROBE_USER : PROBE_KERNEL,
                            .name = options->module ?: "the kernel",
                            .fd = -1};
    if (options->file)
        return open_user_file(target, options, &naming, error) ? g_steal_pointer(&target) : NULL;
    g_autofree char *module =
        options->module ? g_strdelimit(g_strdup(options->module), "-", '_') : NULL;
    target->group = g_strdup("probe");
    target->program = program_open_kernel(module, options->is_offline, &naming, error);
    return target->program ? g_steal_pointer(&target) : NULL;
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
        if (other->entry != function->entry && str_equal(other->raw, function->raw) &&
            (!function->module || other->module == function->module))
            return true;
    return false;
}

static char *kernel_place(const Program *program, const FunctionCopy *function, u64 address)
{
    const bool is_from_kallsyms = function && (function->module || !program->file);
    /* Code outside the text is freed once the kernel has booted. */
    if (!(is_from_kallsyms && function->module) && program->text_end &&
        (address < program->text_start || address >= program->text_end))
        return NULL;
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
        return kernel_place(target->program, function, address);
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
