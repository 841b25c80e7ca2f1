#include "symbols/search/file_search.h"

#include "base/file/untrusted_file.h"
#include "perfdata/abi.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/cache/file_version.h"
#include "system/host.h"

#include <errno.h>
#include <libdeflate.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

char *search_under_symfs(const NamingOptions *options, const char *path)
{
    const char *slash = options->is_symfs_flat ? strrchr(path, '/') : NULL;
    return options->symfs ? g_build_filename(options->symfs, slash ?: path, NULL) : g_strdup(path);
}

bool search_is_recording_host(const NamingOptions *options)
{
    return g_strcmp0(options->hostname, host_name()) == 0 &&
           g_strcmp0(options->os_release, host_release()) == 0;
}

bool search_is_foreign(const NamingOptions *options)
{
    return options->hostname && !str_equal(options->hostname, host_name());
}

G_GNUC_PRINTF(3, 4)
static void add_path(GPtrArray *paths, const NamingOptions *options, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(paths, search_under_symfs(options, path));
}

/* The paths that are derived from a build id: in perf's cache, and in debug packages. */
static void add_build_id_paths(GPtrArray *paths, const NamingOptions *options, const BuildId *id,
                               const char *item, const char *suffix)
{
    BuildIdText text = build_id_text(id);
    g_ptr_array_add(paths, build_id_cache_path(options->cache, id, item));
    add_path(paths, options, DEBUG_ROOT "/.build-id/%.2s/%s%s", text.hex, text.hex + 2, suffix);
    if (options->symfs)
        add_path(paths, options, "/.debug/.build-id/%.2s/%s/%s", text.hex, text.hex + 2, item);
}

static bool has_debug_content(const ElfFile *file)
{
    return elf_file_section(file, ".debug_info") || elf_file_section_of_type(file, SHT_SYMTAB);
}

/* For a path that does not have the file that is wanted. */
static void note_mismatch(BinaryFiles *files, const char *path)
{
    if (files->options->explain)
        binary_files_note_refusal(
            files, path, access(path, R_OK) == 0 ? "not the recorded build" : g_strerror(errno));
}

static ElfFile *first_of_build(BinaryFiles *files, const GPtrArray *paths, const BuildId *id,
                               bool (*is_useful)(const ElfFile *))
{
    FOR_EACH_POINTER(char, path, paths) {
        g_autoptr(ElfFile) file = elf_file_open_build(path, id);
        if (!file)
            note_mismatch(files, path);
        else if (is_useful && !is_useful(file))
            binary_files_note_refusal(files, path, "stripped");
        else
            return g_steal_pointer(&file);
    }
    return NULL;
}

static ElfFile *fetch(const BinaryFiles *files, FetchKind kind, const BuildId *id)
{
    g_autofree char *path =
        debuginfod_client_get(files->options->debuginfod, kind, id, files->short_name);
    return path ? elf_file_open_build(path, id) : NULL;
}

/* The kernel stamps files by a clock that can be a tick behind, so a file whose stamp is within
 * this margin of the recording's end may have changed after it. */
#define STAMP_MARGIN (2 * (u64)LONGEST_TICK)

static bool is_after_recording(const NamingOptions *options, struct timespec stamp, u64 margin)
{
    return options->ended_at && timespec_ns(stamp) + margin > options->ended_at;
}

/* Without a build id, the file at the recorded path is accepted unless there is evidence against
 * it. Returns that evidence, or NULL. */
static const char *reason_to_reject(const BinaryFiles *files, const ElfFile *file)
{
    const NamingOptions *options = files->options;
    const BinaryIdentity *identity = files->identity;
    if (options->symfs)
        return NULL;
    if (generation_is_lost(identity->generation))
        return "it was written over before the recorder could copy it, and has no build id";
    /* perf inject makes these files after the recording, and invents their inode generation. */
    if (g_str_has_prefix(files->short_name, "jitted-") &&
        elf_file_is_inode(file, identity->inode, 0))
        return NULL;
    bool is_same_inode = elf_file_is_inode(file, identity->inode, identity->generation);
    if (!is_same_inode && search_is_foreign(options))
        return "the recording is from another machine and has no build id for it";
    /* perf hard-links a file that has a build id into its cache, which changes the ctime. */
    if ((identity->inode && !is_same_inode) ||
        is_after_recording(options,
                           file->build_id.size ? file->status.st_mtim : file->status.st_ctim, 0))
        return "it has changed since the recording, which has no build id for it";
    return NULL;
}

static bool was_cached_from_path(const BinaryFiles *files)
{
    g_autofree char *folder = cached_file_folder(
        &(CachedFile){.id = files->identity->build_id, .name = files->identity->path});
    g_autofree char *path = g_build_filename(files->options->cache, folder, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

/* For a file that shares its build id with another, and so has a copy_id. Takes over `at_path`. */
static ElfFile *find_copy(BinaryFiles *files, ElfFile *at_path)
{
    const BuildId *copy_id = &files->identity->copy_id;
    g_autoptr(ElfFile) candidate = at_path;
    ElfFile *file = candidate && elf_file_is_build(candidate, copy_id)
                        ? g_steal_pointer(&candidate)
                        : build_id_cache_open(files->options->cache, copy_id, CACHED_ELF);
    if (!file && candidate)
        binary_files_warn(files, "the file there is not the one that was recorded (give --symfs "
                                 "a folder that holds that one)");
    return file;
}

static ElfFile *search_by_path(BinaryFiles *files)
{
    const NamingOptions *options = files->options;
    const BuildId *id = &files->identity->build_id;
    g_autofree char *path = search_under_symfs(options, files->identity->path);
    g_autoptr(ElfFile) at_path = elf_file_open(path);
    if (!id->size) {
        const char *reason = at_path ? reason_to_reject(files, at_path) : NULL;
        if (reason)
            binary_files_warn(files, "%s (--symfs / uses the file anyway)", reason);
        return reason ? NULL : g_steal_pointer(&at_path);
    }
    const bool is_build = at_path && elf_file_is_build(at_path, id);
    /* Patching or rewriting a file keeps its build id, so the file's times must be checked too. */
    if (is_build &&
        (options->symfs || !is_after_recording(options, at_path->status.st_ctim, STAMP_MARGIN)))
        return g_steal_pointer(&at_path);
    if (files->identity->copy_id.size)
        return find_copy(files, g_steal_pointer(&at_path));
    if (is_build && !is_after_recording(options, at_path->status.st_mtim, STAMP_MARGIN) &&
        !was_cached_from_path(files))
        return g_steal_pointer(&at_path); /* only its mode or its links are new */
    if (is_build)
        return build_id_cache_open(options->cache, id, CACHED_ELF) ?: g_steal_pointer(&at_path);

    note_mismatch(files, path);
    g_autoptr(GPtrArray) paths = POINTERS_FREED_BY(g_free);
    add_build_id_paths(paths, options, id, CACHED_ELF, "");
    g_ptr_array_add(paths, build_id_cache_path(options->cache, id, NULL));
    ElfFile *file = first_of_build(files, paths, id, NULL);
    if (!file && files->identity->kind == BINARY_FILE)
        file = fetch(files, FETCH_BINARY, id);
    if (!file && at_path && build_id_is_stand_in(id)) {
        if (options->symfs)
            return g_steal_pointer(&at_path);
        binary_files_warn(files, "it has changed since the recording, which has no build id for "
                                 "it (--symfs / uses the file anyway)");
    } else if (!file && at_path)
        binary_files_warn(files,
                          "the file there is not the recorded build, %s (give --symfs a folder "
                          "that holds that one)",
                          build_id_text(id).hex);
    return file;
}

static ElfFile *search_vdso(BinaryFiles *files)
{
    const NamingOptions *options = files->options;
    const BuildId *id = &files->identity->build_id;
    Bytes image = host_vdso();
    g_autoptr(ElfFile) own = elf_file_from_bytes(g_bytes_new(image.data, image.size));
    if (!id->size)
        return str_equal(files->identity->path, "[vdso]") && search_is_recording_host(options)
                   ? g_steal_pointer(&own)
                   : NULL;
    if (own && build_id_equal(&own->build_id, id))
        return g_steal_pointer(&own);
    g_autoptr(GPtrArray) paths = POINTERS_FREED_BY(g_free);
    add_build_id_paths(paths, options, id, CACHED_VDSO, "");
    return first_of_build(files, paths, id, NULL);
}

static ElfFile *search_vmlinux(BinaryFiles *files)
{
    const NamingOptions *options = files->options;
    const BuildId *id = &files->identity->build_id;
    if (options->ignore_vmlinux || options->kallsyms)
        return NULL;
    if (options->vmlinux) {
        g_autoptr(ElfFile) given = elf_file_open(options->vmlinux);
        if (given && (!id->size || build_id_equal(&given->build_id, id)))
            return g_steal_pointer(&given);
        binary_files_warn(files, "%s is not %s", options->vmlinux,
                          given ? "the build that was recorded" : "an ELF file");
        return NULL;
    }
    if (!id->size)
        return NULL;
    g_autoptr(GPtrArray) paths = POINTERS_FREED_BY(g_free);
    add_build_id_paths(paths, options, id, CACHED_ELF, ".debug");
    if (options->os_release) {
        add_path(paths, options, DEBUG_ROOT "/boot/vmlinux-%s", options->os_release);
        add_path(paths, options, DEBUG_ROOT "/lib/modules/%s/vmlinux", options->os_release);
        add_path(paths, options, "/lib/modules/%s/build/vmlinux", options->os_release);
        add_path(paths, options, "/boot/vmlinux-%s", options->os_release);
    }
    return first_of_build(files, paths, id, has_debug_content);
}

static bool is_too_sparse(const char *path)
{
    g_autoptr(GBytes) content = file_map(path, &(struct stat){0});
    return !content && errno == EFBIG;
}

static ElfFile *explain_absence(BinaryFiles *files)
{
    const BinaryIdentity *identity = files->identity;
    g_autofree char *path = search_under_symfs(files->options, identity->path);
    const bool is_unexplained =
        !files->warning && identity->path[0] == '/' && !g_str_has_prefix(identity->path, "/memfd:");
    if (identity->kind == BINARY_VDSO)
        binary_files_warn(files, "no copy of that kernel code was found");
    else if (is_unexplained && access(path, R_OK) != 0)
        binary_files_warn(files, "%s (give --symfs a folder that holds a copy)",
                          strerrordesc_np(errno));
    else if (is_unexplained && is_too_sparse(path))
        binary_files_warn(files, "it has over 1 GiB of holes");
    return NULL;
}

static ElfFile *search_outside_archive(BinaryFiles *files)
{
    switch (files->identity->kind) {
    case BINARY_FILE:
        return search_by_path(files) ?: explain_absence(files);
    case BINARY_MODULE:
        return search_by_path(files);
    case BINARY_VDSO:
        return search_vdso(files) ?: explain_absence(files);
    case BINARY_KERNEL:
        return search_vmlinux(files);
    default:
        return NULL;
    }
}

ElfFile *search_binary(BinaryFiles *files)
{
    const NamingOptions *options = files->options;
    const BinaryKind kind = files->identity->kind;
    const char *item = kind == BINARY_VDSO ? CACHED_VDSO : CACHED_ELF;
    const bool is_chosen =
        kind == BINARY_KERNEL && (options->vmlinux || options->ignore_vmlinux || options->kallsyms);
    return binary_files_use_elf(files, NULL, item,
                                (is_chosen ? NULL : binary_files_archived_elf(files, NULL, item))
                                    ?: search_outside_archive(files));
}

static ElfFile *follow_debuglink(BinaryFiles *files, const ElfFile *file)
{
    const NamingOptions *options = files->options;
    Cursor link = cursor_over(elf_file_read(file, ".gnu_debuglink"), file->swap);
    const char *name = cursor_string(&link);
    cursor_skip(&link, -(strlen(name) + 1) % 4);
    u32 checksum = cursor_u32(&link);
    if (link.overrun)
        return NULL;

    g_autofree char *folder = g_path_get_dirname(files->identity->path);
    g_autoptr(GPtrArray) paths = POINTERS_FREED_BY(g_free);
    add_path(paths, options, "%s/%s", folder, name);
    add_path(paths, options, "%s/.debug/%s", folder, name);
    add_path(paths, options, DEBUG_ROOT "%s/%s", folder, name);
    FOR_EACH_POINTER(char, path, paths) {
        g_autoptr(ElfFile) debug = elf_file_open(path);
        if (!debug)
            note_mismatch(files, path);
        if (!debug || !has_debug_content(debug))
            continue;
        Bytes bytes = bytes_view(debug->bytes);
        if (build_id_equal(&debug->build_id, &file->build_id) &&
            libdeflate_crc32(0, bytes.data, bytes.size) == checksum)
            return g_steal_pointer(&debug);
        if (!g_bytes_equal(debug->bytes, file->bytes))
            binary_files_warn(files, "its debug file is from another build, and was not used");
    }
    return NULL;
}

static int debug_level(const ElfFile *file)
{
    return elf_file_section(file, ".debug_info") ? 2 : has_debug_content(file);
}

/* The file in use may be a stripped copy from the cache, while the same build is now unstripped at
 * its recorded path. */
static ElfFile *unstripped_at_path(const BinaryFiles *files, const ElfFile *file)
{
    g_autofree char *path = search_under_symfs(files->options, files->identity->path);
    const bool is_elsewhere = file->build_id.size && g_strcmp0(file->path, path) != 0;
    g_autoptr(ElfFile) other = is_elsewhere ? elf_file_open_build(path, &file->build_id) : NULL;
    return other && debug_level(other) > debug_level(file) ? g_steal_pointer(&other) : NULL;
}

ElfFile *search_debug_file(BinaryFiles *files, const ElfFile *file)
{
    const NamingOptions *options = files->options;
    if (elf_file_section(file, ".debug_info"))
        return NULL;
    g_autoptr(GPtrArray) paths = POINTERS_FREED_BY(g_free);
    if (file->build_id.size) {
        add_build_id_paths(paths, options, &file->build_id, CACHED_DEBUG, ".debug");
        add_path(paths, options, DEBUG_ROOT "%s.debug", files->identity->path);
        /* The cache may hold the binary as it was before it was stripped. */
        if (!has_debug_content(file))
            g_ptr_array_add(paths,
                            build_id_cache_path(options->cache, &file->build_id, CACHED_ELF));
    }
    ElfFile *debug = binary_files_archived_elf(files, NULL, CACHED_DEBUG)
                         ?: first_of_build(files, paths, &file->build_id, has_debug_content)
                         ?: follow_debuglink(files, file) ?: unstripped_at_path(files, file);
    const bool is_worth_fetching =
        files->identity->kind == BINARY_FILE &&
        (options->detail & (DETAIL_INLINES | DETAIL_LINES) || !has_debug_content(file));
    if (!debug && is_worth_fetching)
        debug = fetch(files, FETCH_DEBUG_FILE, &file->build_id);
    return binary_files_use_elf(files, NULL, CACHED_DEBUG, debug);
}

ElfFile *search_shared_dwarf(BinaryFiles *files, const ElfFile *file)
{
    const NamingOptions *options = files->options;
    Cursor link = cursor_over(elf_file_read(file, ".gnu_debugaltlink"), false);
    const char *name = cursor_string(&link);
    BuildId id = build_id_from(cursor_bytes(&link, cursor_left(&link)));
    if (!id.size)
        return NULL;

    g_autoptr(GPtrArray) paths = POINTERS_FREED_BY(g_free);
    if (g_path_is_absolute(name)) {
        add_path(paths, options, "%s", name);
    } else if (file->path) { /* relative to the file itself, rather than to a link to it */
        g_autofree char *real = realpath(file->path, NULL);
        g_autofree char *folder = g_path_get_dirname(real ?: file->path);
        g_autofree char *recorded_folder = g_path_get_dirname(files->identity->path);
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
        add_path(paths, options, "%s/%s", recorded_folder, name);
    }
    add_build_id_paths(paths, options, &id, CACHED_DEBUG, ".debug");
    ElfFile *shared = binary_files_archived_elf(files, &id, CACHED_DEBUG);
    shared = shared ?: first_of_build(files, paths, &id, NULL) ?: fetch(files, FETCH_DEBUG_FILE, &id);
    return binary_files_use_elf(files, &id, CACHED_DEBUG, shared);
}
