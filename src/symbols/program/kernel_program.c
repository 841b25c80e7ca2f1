#include "symbols/program/kernel_program.h"

#include "base/file/file.h"
#include "base/text.h"
#include "perfdata/abi.h"
#include "symbols/contents.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/program/module_image.h"
#include "symbols/search/file_search.h"
#include "system/host.h"
#include "system/kallsyms.h"
#include "system/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>

/* Adds the functions of one module, or else all that vmlinux does not have. */
static void add_from_kallsyms(Program *program, const char *module)
{
    g_autoptr(GBytes) listing = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    const char *current = NULL;
    KallsymsLine line;
    for (Cursor rest = cursor_over(bytes_view(listing), false); kallsyms_next(&rest, &line);) {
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
            program_add_symbol(
                program, line.name,
                (FunctionCopy){.module = owner.size ? current : NULL, .entry = line.address});
    }
}

static bool read_vmlinux(Program *program, const char *path, GError **error)
{
    if (!program_read(program, path, elf_file_open(path), error))
        return false;
    if (!elf_symbols_address_of(program->named, KERNEL_ANCHOR, &program->text_start) ||
        !elf_symbols_address_of(program->named, "_etext", &program->text_end))
        return fail(error, ERROR_DAMAGED, "%s is not a kernel that has symbols (give its vmlinux)",
                    path);
    return true;
}

static Program *kernel_program_new(const NamingOptions *options)
{
    NamingOptions own = *options;
    own.os_release = host_release();
    Program *program = program_new(&own);
    program->is_kernel = true;
    return program;
}

Program *program_open_kernel(bool is_offline, const NamingOptions *options, GError **error)
{
    g_autoptr(Program) program = kernel_program_new(options);
    if (is_offline && options->vmlinux)
        return read_vmlinux(program, options->vmlinux, error) ? g_steal_pointer(&program) : NULL;

    const ElfFile *vmlinux = binary_file(
        catalog_add(program->catalog, (BinaryIdentity){.kind = BINARY_KERNEL,
                                                       .path = KERNEL_NAME,
                                                       .build_id = host_kernel_build_id()}));
    if (options->vmlinux && !vmlinux)
        return fail_null(
            error, ERROR_INVALID,
            "%s is not the vmlinux of the running kernel (only --definition takes another's)",
            options->vmlinux);
    if (vmlinux && !read_vmlinux(program, vmlinux->path, error))
        return NULL;
    add_from_kallsyms(program, NULL);
    return program->functions->len
               ? g_steal_pointer(&program)
               : fail_null(error, ERROR_UNSUPPORTED,
                           "the kernel does not list its symbols (give its vmlinux with -k)");
}

static bool module_is_named_by_file(const char *typed)
{
    return strchr(typed, '/') || text_matches_any(typed, "*.ko *.ko.*");
}

/* The module's image with DWARF, from its debug file if need be; or NULL. Debian's debug package
 * has the uncompressed modules, whole. */
static ElfFile *open_with_dwarf(const char *path, const ElfFile *image,
                                const NamingOptions *options)
{
    g_autofree char *real = realpath(path, NULL), *folder = g_path_get_dirname(real ?: path),
                    *name = g_path_get_basename(real ?: path);
    const char *end = strstr(name, ".ko");
    g_autofree char *plain = g_strdup_printf(
        "%s/%.*s.ko", folder + (g_str_has_prefix(folder, "/usr/lib/") ? strlen("/usr") : 0),
        (int)(end ? end - name : NAME_MAX), name);
    g_autoptr(Program) finder = program_new(options);
    const Binary *binary =
        program_add_binary(finder, plain, elf_file_from_bytes(g_bytes_ref(image->bytes)));
    g_autofree char *packaged = g_strconcat("/usr/lib/debug", plain, NULL),
                    *placed = search_under_symfs(options, packaged);
    g_autoptr(ElfFile) whole = elf_file_open_build(placed, &image->build_id);
    const ElfFile *debug = whole ?: contents_debug_file(binary->contents);
    return debug && debug->path ? module_image_open(debug->path) : NULL;
}

/* NULL if the file is not a module. */
static ElfFile *open_best_image(const char *path, const NamingOptions *options)
{
    g_autoptr(ElfFile) image = module_image_open(path);
    if (!image || elf_file_section(image, ".debug_info") || !image->build_id.size)
        return g_steal_pointer(&image);
    return open_with_dwarf(path, image, options) ?: g_steal_pointer(&image);
}

static const char *module_name(const char *typed)
{
    g_autofree char *name = g_path_get_basename(typed);
    *strchrnul(name, '.') = '\0';
    return g_intern_string(g_strdelimit(name, "-", '_'));
}

static bool read_module_file(Program *program, const char *path, bool is_offline, GError **error)
{
    if (access(path, R_OK) != 0)
        return fail(error, error_kind(errno), "cannot read %s: %s", path, g_strerror(errno));
    g_autoptr(ElfFile) image = open_best_image(path, catalog_options(program->catalog));
    if (!image)
        return fail(error, ERROR_DAMAGED, "%s is not a kernel module (for a program, use -x)",
                    path);
    program->module = module_name(module_image_name(image) ?: path);
    const BuildId loaded = is_offline ? (BuildId){0} : module_build_id(program->module);
    if (loaded.size && !build_id_equal(&loaded, &image->build_id))
        return fail(error, ERROR_INVALID,
                    "another build of %s is loaded (unload it, or give -m %s)", path,
                    program->module);
    return program_read(program, path, g_steal_pointer(&image), error);
}

static bool read_loaded_module(Program *program, const char *name, GError **error)
{
    g_autoptr(GArray) modules = modules_loaded();
    modules_identify(modules);
    FOR_EACH(Module, module, modules) {
        g_autoptr(ElfFile) image =
            str_equal(module->name, name) && module->build_id.size
                ? open_best_image(module->path, catalog_options(program->catalog))
                : NULL;
        if (image && elf_file_section(image, ".debug_info") &&
            build_id_equal(&image->build_id, &module->build_id)) {
            program->module = name;
            return program_read(program, module->path, g_steal_pointer(&image), error);
        }
    }
    add_from_kallsyms(program, name);
    return program->functions->len ||
           fail(error, ERROR_NOT_FOUND, "the module %s is not loaded (see lsmod, or give its file)",
                name);
}

Program *program_open_module(const char *typed, bool is_offline, const NamingOptions *options,
                             GError **error)
{
    g_autoptr(Program) program = kernel_program_new(options);
    return (module_is_named_by_file(typed) ? read_module_file(program, typed, is_offline, error)
                                           : read_loaded_module(program, module_name(typed), error))
               ? g_steal_pointer(&program)
               : NULL;
}

/* The source of another release would have other lines. Debian's `uname -r` may lack the third
 * number, but its `uname -v` has it. */
static bool is_running_source(const char *folder)
{
    g_autofree char *makefile = file_read_textf("%s/Makefile", folder);
    g_auto(GStrv) numbers =
        g_regex_split_simple("(?m)^VERSION = (\\d+)\nPATCHLEVEL = (\\d+)\nSUBLEVEL = (\\d+)$",
                             makefile ?: "", G_REGEX_RAW, 0);
    struct utsname host;
    if (g_strv_length(numbers) < 4 || uname(&host) != 0)
        return false;
    g_autofree char *pattern =
        g_strdup_printf("\\b%s\\.%s\\.%s\\b", numbers[1], numbers[2], numbers[3]);
    return g_regex_match_simple(pattern, strstr(host.version, "Debian") ?: host.release,
                                G_REGEX_RAW, 0);
}

char *kernel_source_folder(void)
{
    g_autofree char *own = g_strdup_printf("/lib/modules/%s/source", host_release());
    g_autoptr(GPtrArray) names = file_list(AT_FDCWD, "/usr/src");
    FOR_EACH_POINTER(char, name, names) {
        g_autofree char *folder = g_build_filename("/usr/src", name, NULL);
        if (g_str_has_prefix(name, "linux") && !strstr(name, "headers") &&
            is_running_source(folder))
            return g_steal_pointer(&folder);
    }
    return g_file_test(own, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&own) : NULL;
}
