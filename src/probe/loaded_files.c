#include "probe/loaded_files.h"

#include "symbols/elf/elf_file.h"
#include "system/process.h"

#include <sys/mman.h>

typedef struct {
    char *name, *path;
    ProbeTarget *target;
} LoadedFile;

struct LoadedFiles {
    LoadedFile program;
    pid_t pid;
    GArray *libraries; /* LoadedFile; NULL until they are listed */
};

static void loaded_file_clear(LoadedFile *file)
{
    g_free(file->name);
    g_free(file->path);
    g_clear_pointer(&file->target, probe_target_free);
}

LoadedFiles *loaded_files_new(const char *program, pid_t pid)
{
    LoadedFiles *files = g_new(LoadedFiles, 1);
    *files = (LoadedFiles){.program.path = g_strdup(program), .pid = pid};
    return files;
}

void loaded_files_free(LoadedFiles *files)
{
    loaded_file_clear(&files->program);
    g_clear_pointer(&files->libraries, g_array_unref);
    g_free(files);
}

static const ProbeTarget *open_once(LoadedFile *file, bool skips_inlined)
{
    if (!file->target && file->path)
        file->target = probe_target_open(
            &(ProbeTargetOptions){.file = file->path, .skips_inlined = skips_inlined}, NULL);
    return file->target;
}

const ProbeTarget *loaded_files_program(LoadedFiles *files)
{
    return open_once(&files->program, false);
}

/* map_files reaches a file that was replaced since, or is in a container. */
static void list_mapped(LoadedFiles *files)
{
    g_autofree char *maps = process_read_maps(files->pid, files->pid);
    g_autofree char *program = g_file_read_link(files->program.path, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    MmapRecord mapping;
    for (char *rest = maps; rest && process_next_mapping(&rest, &mapping);)
        if (mapping.protection & PROT_EXEC && mapping.inode && g_strcmp0(mapping.path, program) &&
            g_hash_table_add(seen, (char *)mapping.path))
            ARRAY_ADD(LoadedFile, files->libraries, .name = g_path_get_basename(mapping.path),
                      .path = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, files->pid,
                                              mapping.start, mapping.start + mapping.size));
}

/* Only the program's own loader knows all the rules, so ask it, as ldd does. */
static void list_needed(LoadedFiles *files)
{
    g_autoptr(ElfFile) file = elf_file_open(files->program.path);
    const Bytes named = file ? elf_file_read(file, ".interp") : (Bytes){0};
    g_autofree char *loader = g_strndup((const char *)named.data, named.size);
    g_autofree char *listing = NULL;
    if (!loader ||
        !g_spawn_sync(NULL, (char *[]){loader, "--list", files->program.path, NULL}, NULL,
                      G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL, NULL, NULL))
        return;
    g_auto(GStrv) parts =
        g_regex_split_simple("(?m)^\\t(?:.* => )?(.*/.*) \\(0x\\w+\\)$", listing, G_REGEX_RAW, 0);
    for (guint i = 1; i < g_strv_length(parts); i += 2)
        ARRAY_ADD(LoadedFile, files->libraries, .name = g_path_get_basename(parts[i]),
                  .path = g_strdup(parts[i]));
}

static GArray *libraries_of(LoadedFiles *files)
{
    if (!files->libraries) {
        files->libraries = ARRAY_OF(LoadedFile);
        g_array_set_clear_func(files->libraries, (GDestroyNotify)loaded_file_clear);
        if (files->program.path)
            (files->pid ? list_mapped : list_needed)(files);
    }
    return files->libraries;
}

const ProbeTarget *loaded_files_library(LoadedFiles *files, guint number)
{
    GArray *libraries = libraries_of(files);
    while (number < libraries->len) {
        const ProbeTarget *target = open_once(&g_array_index(libraries, LoadedFile, number), true);
        if (target)
            return target;
        g_array_remove_index(libraries, number);
    }
    return NULL;
}

GPtrArray *loaded_files_paths(LoadedFiles *files)
{
    GPtrArray *paths = g_ptr_array_new();
    if (files->program.path)
        g_ptr_array_add(paths, files->program.path);
    const GArray *libraries = libraries_of(files);
    FOR_EACH(LoadedFile, file, libraries)
        g_ptr_array_add(paths, file->path);
    return paths;
}

static bool is_named(const char *file, const char *name)
{
    return g_str_has_prefix(file, name) && strchr(". ", file[strlen(name)]);
}

const char *loaded_files_find(LoadedFiles *files, const char *name)
{
    const GArray *libraries = libraries_of(files);
    FOR_EACH(LoadedFile, file, libraries)
        if (is_named(file->name, name))
            return file->path;
    const ProbeTarget *program = loaded_files_program(files);
    return program && is_named(program->name, name) ? files->program.path : NULL;
}
