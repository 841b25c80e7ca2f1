#include "events/tables/vendor_table.h"

#include "base/file/file.h"
#include "events/tables/common_metrics.h"
#include "system/cpu_id.h"

#include <errno.h>
#include <fcntl.h>

#define MAPFILE "mapfile.csv"
#define FOLDER_VARIABLE "PERCH_EVENT_TABLES"

#if defined(__aarch64__)
#define ARCHITECTURE "arm64"
#else
#define ARCHITECTURE "x86"
#endif

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct {
    VendorTable *table;
    const char *folder;
    json_t *standard; /* by name, the entries that Arm's cores refer to rather than repeat */
    GError **error;
} Loader;

/* The kernel's files are lists; Intel's have a header beside the list. */
static json_t *read_entries(const Loader *loader, const char *path)
{
    json_error_t problem;
    g_autoptr(json_t) root = json_load_file(path, 0, &problem);
    if (!root && problem.line < 0)
        return fail_null(loader->error, error_kind(errno), "cannot read an event table: %s",
                         problem.text);
    if (!root)
        return fail_null(loader->error, ERROR_DAMAGED,
                         "the event table %s is damaged at line %d: %s", path, problem.line,
                         problem.text);
    return json_incref(json_object_get(root, "Events") ?: json_object_get(root, "Metrics") ?: root);
}

typedef bool FileReader(const Loader *loader, const char *path, const char *core);

static bool read_standard(const Loader *loader, const char *path, G_GNUC_UNUSED const char *core)
{
    g_autoptr(json_t) entries = read_entries(loader, path);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        const char *key = *entry_text(entry, "EventName") ? "EventName" : "MetricName";
        g_autofree char *name = g_ascii_strdown(entry_text(entry, key), -1);
        json_object_set(loader->standard, name, entry);
    }
    return entries;
}

static bool read_file(const Loader *loader, const char *path, const char *core)
{
    VendorTable *table = loader->table;
    g_autoptr(json_t) entries = read_entries(loader, path);
    g_autofree char *file = g_path_get_basename(path);
    const char *topic =
        arena_string(&table->arena, g_strdelimit(file, "-_", ' '), strcspn(file, "."));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        g_autofree char *standard = g_ascii_strdown(entry_text(entry, "ArchStdEvent"), -1);
        if (*standard)
            json_object_update_missing(entry, json_object_get(loader->standard, standard));
        VendorEvent *event = vendor_event_from(entry, core, &table->arena);
        VendorMetric *metric = vendor_metric_from(entry, core, &table->arena);
        if (event) {
            event->topic = topic;
            event->same_name = g_hash_table_lookup(table->events_by_name, event->name);
            g_hash_table_insert(table->events_by_name, (char *)event->name, event);
            g_ptr_array_add(table->events, event);
        }
        if (metric)
            g_ptr_array_add(table->metrics, metric);
    }
    return entries;
}

static bool read_folder(const Loader *loader, const char *folder, FileReader *reader,
                        const char *core)
{
    g_autoptr(GPtrArray) names = file_list(AT_FDCWD, folder);
    FOR_EACH_POINTER(char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".json") && !reader(loader, path, core))
            return false;
    }
    return true;
}

static const char *core_in_role(const char *role, const char *otherwise)
{
    return str_equal(role, "Core")            ? "cpu_core"
           : str_equal(role, "Atom")          ? "cpu_atom"
           : str_equal(role, "LowPower_Atom") ? "cpu_lowpower"
                                              : otherwise;
}

/* In the kernel's mapfile a row names a folder, and the first match wins. In Intel's, each matching
 * row names a file. */
static bool read_for_processor(const Loader *loader, const char *map, const char *id,
                               const char *core)
{
    enum { PATTERN, VERSION, PATH, KIND, CORE_TYPE, NATIVE_MODEL, ROLE };
    static const char *const kinds[] = {"core",    "hybridcore", "uncore", "uncore experimental",
                                        "metrics", NULL};
    g_auto(GStrv) lines = g_strsplit(map, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) row = g_strsplit(g_strstrip(*line), ",", -1);
        if (g_strv_length(row) <= KIND || **line == '#' || !g_strv_contains(kinds, row[KIND]) ||
            !cpu_id_matches(row[PATTERN], id))
            continue;
        g_autofree char *path = g_build_filename(loader->folder, row[PATH], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            return read_folder(loader, path, read_file, core);
        if (!read_file(loader, path,
                       core_in_role(g_strv_length(row) > ROLE ? row[ROLE] : "", core)))
            return false;
    }
    return true;
}

/* Arm's big and little cores have different ids. A hybrid Intel processor has only one. */
static bool read_for_each_core(const Loader *loader, const char *map, const GPtrArray *pmus)
{
    g_autofree char *first = cpu_id(0);
    g_autoptr(GPtrArray) ids = POINTERS_FREED_BY(g_free);
    bool are_alike = true;
    FOR_EACH_POINTER(Pmu, pmu, pmus) {
        if (!pmu->is_core || !pmu->cpus)
            break;
        g_ptr_array_add(ids, cpu_id(g_array_index(pmu->cpus, int, 0)));
        are_alike &= g_strcmp0(ids->pdata[ids->len - 1], first) == 0;
    }
    if (are_alike)
        return !first || read_for_processor(loader, map, first, "cpu");
    for (guint i = 0; i < ids->len; i++)
        if (ids->pdata[i] &&
            !read_for_processor(loader, map, ids->pdata[i], ((Pmu *)pmus->pdata[i])->name))
            return false;
    return true;
}

/* The folder that has the mapfile: the given one, or where a copy of the kernel's tree has it. */
static char *mapfile_folder(const char *root)
{
    const char *const places[] = {"", ARCHITECTURE, ("arch/" ARCHITECTURE)};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(root, places[i], MAPFILE, NULL);
        if (access(path, F_OK) == 0)
            return g_path_get_dirname(path);
    }
    return NULL;
}

static char *installed_folder(void)
{
    const char *const *shared = g_get_system_data_dirs();
    for (const char *data = g_get_user_data_dir(); data; data = *shared++) {
        g_autofree char *root = g_build_filename(data, "perch", "events", NULL);
        char *folder = mapfile_folder(root);
        if (folder)
            return folder;
    }
    return NULL;
}

static bool read_tables(VendorTable *table, const GPtrArray *pmus, GError **error)
{
    const char *chosen = g_getenv(FOLDER_VARIABLE) ?: "";
    g_autofree char *folder = *chosen ? mapfile_folder(chosen) : installed_folder();
    if (!folder)
        return !*chosen || fail(error, ERROR_NOT_FOUND,
                                FOLDER_VARIABLE " is %s, which has no " MAPFILE, chosen);

    g_autofree char *path = g_build_filename(folder, MAPFILE, NULL), *map = NULL;
    g_autoptr(json_t) standard = json_object();
    Loader loader = {.table = table, .folder = folder, .standard = standard, .error = error};
    return (g_file_get_contents(path, &map, NULL, error) || error_from_glib(error)) &&
           read_folder(&loader, folder, read_standard, NULL) &&
           read_for_each_core(&loader, map, pmus);
}

VendorTable *vendor_table_load(const GPtrArray *pmus, GError **error)
{
    g_autoptr(VendorTable) table = g_new(VendorTable, 1);
    *table = (VendorTable){.events = g_ptr_array_new(),
                           .metrics = g_ptr_array_new(),
                           .events_by_name = g_hash_table_new(g_str_hash, g_str_equal)};
    if (!read_tables(table, pmus, error))
        return NULL;
    table->is_from_vendor = table->events->len || table->metrics->len;
    common_metrics_add(pmus, table->metrics);
    return g_steal_pointer(&table);
}

void vendor_table_free(VendorTable *table)
{
    g_ptr_array_unref(table->events);
    g_ptr_array_unref(table->metrics);
    g_hash_table_unref(table->events_by_name);
    arena_clear(&table->arena);
    g_free(table);
}

const VendorEvent *vendor_table_event(const VendorTable *table, const Pmu *pmu, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const VendorEvent *event = g_hash_table_lookup(table->events_by_name, lower);
    while (event && !pmu_matches(pmu, event->pmu))
        event = event->same_name;
    return event;
}
