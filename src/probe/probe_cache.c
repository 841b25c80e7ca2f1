#include "probe/probe_cache.h"

#include "base/file/untrusted_file.h"
#include "perfdata/abi.h"
#include "perfdata/archive/archive_contents.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/cache/cache_named_file.h"
#include "symbols/program/sdt_markers.h"
#include "system/host.h"

/* Each probe is a line of "#SPEC", or "%SPEC" for a marker, and then its definitions. */
#define CACHED_PROBES "probes"

static void add_markers(GArray *probes, const CacheEntry *entry)
{
    g_autoptr(ElfFile) file = entry->name[0] == '/' ? elf_file_open(entry->name) : NULL;
    g_autoptr(GArray) markers = sdt_markers_list(file);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const BuildId id = markers->len ? elf_file_id(file) : (BuildId){0};
    if (!str_equal(build_id_text(&id).hex, entry->id))
        return;
    FOR_EACH(SdtMarker, marker, markers) {
        g_autofree char *event = sdt_marker_event_name(marker),
                        *spec = g_strconcat(event, "=", marker->name, NULL);
        if (g_hash_table_add(seen, (char *)g_intern_string(event)))
            ARRAY_ADD(CachedProbe, probes, .file = g_intern_string(entry->name),
                      .build_id = g_intern_string(entry->id), .spec = g_intern_string(spec),
                      .event = g_intern_string(event), .is_marker = true);
    }
}

/* A cache that another user controls could send probes anywhere, so it counts as empty. */
static GArray *list_builds(const char *root)
{
    return build_id_cache_check_owner(root, NULL) ? build_id_cache_list(root)
                                                  : ARRAY_OF(CacheEntry);
}

GArray *probe_cache_markers(void)
{
    GArray *probes = ARRAY_OF(CachedProbe);
    g_autofree char *root = build_id_cache_root();
    g_autoptr(GArray) entries = list_builds(root);
    FOR_EACH(CacheEntry, entry, entries)
        add_markers(probes, entry);
    return probes;
}

static void read_stored(GArray *probes, const char *root, const BuildId *id, const char *file)
{
    g_autofree char *path = build_id_cache_path(root, id, CACHED_PROBES);
    g_autoptr(GBytes) content = file_map(path, &(struct stat){0});
    const Bytes bytes = bytes_view(content);
    g_autofree char *text = g_strndup((const char *)bytes.data, bytes.size);
    g_auto(GStrv) parts = g_regex_split_simple("(?m)^([#%].*)\n", text ?: "", G_REGEX_RAW, 0);
    for (guint i = 1, count = g_strv_length(parts); i + 1 < count; i += 2) {
        g_autoptr(GArray) definitions = ARRAY_OF(ProbeDefinition);
        probe_definitions_parse(definitions, PROBE_USER, parts[i + 1]); /* for its name */
        g_autofree char *event =
            definitions->len ? probe_definition_name((ProbeDefinition *)definitions->data) : NULL;
        if (event)
            ARRAY_ADD(CachedProbe, probes, .file = g_intern_string(file),
                      .build_id = g_intern_string(build_id_text(id).hex),
                      .spec = g_intern_string(parts[i] + 1), .event = g_intern_string(event),
                      .is_marker = parts[i][0] == '%', .lines = g_intern_string(parts[i + 1]));
    }
}

/* The probes of a module that is known only from kallsyms go with the kernel's. */
static BuildId target_build_id(const ProbeTarget *target)
{
    return target->program->file ? target->program->file->build_id : host_kernel_build_id();
}

GArray *probe_cache_stored(const ProbeTarget *target)
{
    GArray *probes = ARRAY_OF(CachedProbe);
    g_autofree char *root = build_id_cache_root();
    const BuildId own = target ? target_build_id(target) : (BuildId){0};
    if (own.size && build_id_cache_check_owner(root, NULL))
        read_stored(probes, root, &own, target->path ?: KERNEL_NAME);
    if (target)
        return probes;
    g_autoptr(GArray) entries = list_builds(root);
    FOR_EACH(CacheEntry, entry, entries) {
        const BuildId id = build_id_parse(entry->id, strlen(entry->id));
        read_stored(probes, root, &id, entry->name);
    }
    return probes;
}

const char *probe_cache_find_file(const char *pattern, GError **error)
{
    g_autoptr(GArray) probes = probe_cache_markers(), stored = probe_cache_stored(NULL);
    FOR_EACH(CachedProbe, probe, stored)
        if (!probe->is_marker)
            g_array_append_vals(probes, probe, 1);
    const char *found = NULL;
    FOR_EACH(CachedProbe, probe, probes) {
        if (!sdt_event_is_named(probe->event, pattern))
            continue;
        if (found && found != probe->file)
            return fail_null(error, ERROR_INVALID, "both %s and %s have '%s' (choose with -x)",
                             found, probe->file, pattern);
        found = probe->file;
    }
    if (!found)
        return fail_null(error, ERROR_NOT_FOUND,
                         "no file in the build-id cache has '%s' (name the one that has with -x)",
                         pattern);
    return str_equal(found, KERNEL_NAME) ? "" : found;
}

/* Stores the build's probes again without `spec`'s, and then `added`. */
static bool rewrite(CachedFile file, const char *spec, const char *added, GError **error)
{
    g_autofree char *root = build_id_cache_root();
    g_autoptr(GArray) probes = ARRAY_OF(CachedProbe);
    read_stored(probes, root, &file.id, file.name);
    GString *text = g_string_new(NULL);
    FOR_EACH(CachedProbe, probe, probes)
        if (!str_equal(probe->spec, spec))
            g_string_append_printf(text, "%c%s\n%s", probe->is_marker ? '%' : '#', probe->spec,
                                   probe->lines);
    g_autoptr(GBytes) content = g_string_free_to_bytes(g_string_append(text, added));
    file.item = CACHED_PROBES;
    file.content = content;
    return build_id_cache_check_owner(root, error) && build_id_cache_add(root, &file, error);
}

bool probe_cache_store(const ProbeTarget *target, const char *spec, const GArray *definitions,
                       GError **error)
{
    const Program *program = target->program;
    g_autofree char *root = build_id_cache_root(), *line = g_strdelimit(g_strdup(spec), "\n", ' '),
                    *path = target->kind == PROBE_USER || program->module
                                ? realpath(program->path, NULL)
                                : NULL;
    CachedFile file = {.id = target_build_id(target), .name = path ?: KERNEL_NAME};
    if (!file.id.size)
        return fail(error, ERROR_UNSUPPORTED, "%s has no build id to cache its probes under",
                    target->name);
    if (target->kind == PROBE_USER &&
        !(build_id_cache_check_owner(root, error) &&
          cache_named_file(root, program->path, file.name, false, &file.id, error)))
        return false;
    g_autoptr(GString) added = g_string_new(NULL);
    g_string_printf(added, "#%s\n", line);
    FOR_EACH(ProbeDefinition, definition, definitions) {
        g_autofree char *text = probe_definition_text(definition);
        g_string_append_printf(added, "%s\n", text);
    }
    return rewrite(file, line, added->str, error);
}

bool probe_cache_remove(const CachedProbe *removed, GError **error)
{
    const CachedFile file = {.id = build_id_parse(removed->build_id, strlen(removed->build_id)),
                             .name = removed->file};
    return rewrite(file, removed->spec, "", error);
}
