#include "commands/script/dlfilter/dlfilter.h"

#include "base/file/file.h"
#include "base/library.h"
#include "base/text.h"
#include "commands/script/dlfilter/dlfilter_calls.h"
#include "commands/script/named/exec_path.h"

#include <fcntl.h>
#include <stdio.h>

enum { NAME_WIDTH = 36 };

struct Dlfilter {
    const char *name;
    typeof(filter_event) *early, *late;
    typeof(stop) *stop;
    void *data;
    int failure; /* its first negative result */
    DlfilterContext context;
};

/* The current folder, and then perf's. */
static GPtrArray *filter_folders(void)
{
    GPtrArray *folders = exec_path_folders("dlfilters");
    g_ptr_array_insert(folders, 0, g_strdup("."));
    return folders;
}

/* A name that is in none of the folders is left to the dynamic linker. */
static char *find_filter(const char *name)
{
    g_autoptr(GPtrArray) folders = filter_folders();
    for (guint i = 0; i < folders->len && !strchr(name, '/'); i++) {
        g_autofree char *path = g_build_filename(folders->pdata[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return g_strdup(name);
}

static bool check_result(const Dlfilter *filter, const char *when, int result, GError **error)
{
    return result >= 0 || fail(error, ERROR_SYSTEM, "the filter %s failed %s, with %d",
                               filter->name, when, result);
}

Dlfilter *dlfilter_start(const char *name, const GPtrArray *arguments, GError **error)
{
    g_autofree char *path = find_filter(name);
    void *library = library_load(path);
    if (!library)
        return fail_null(error, ERROR_NOT_FOUND,
                         "cannot load the filter: %s (see 'perch script --list-dlfilters')",
                         dlerror());
    struct perf_dlfilter_fns *calls = dlsym(library, "perf_dlfilter_fns");
    if (calls)
        *calls = dlfilter_calls;
    g_autoptr(Dlfilter) filter = g_new(Dlfilter, 1);
    *filter = (Dlfilter){.name = name,
                         .early = FIND(library, filter_event_early),
                         .late = FIND(library, filter_event),
                         .stop = FIND(library, stop)};
    dlfilter_context_init(&filter->context, arguments);
    typeof(start) *begin = FIND(library, start);
    if (!filter->early && !filter->late && !begin && !filter->stop)
        return fail_null(error, ERROR_INVALID,
                         "%s is not a filter: it has no filter_event or filter_event_early", name);
    const int result = begin ? begin(&filter->data, &filter->context) : 0;
    fflush(stdout);
    return check_result(filter, "to start", result, error) ? g_steal_pointer(&filter) : NULL;
}

bool dlfilter_stop(Dlfilter *filter, GError **error)
{
    const int result = filter->stop ? filter->stop(filter->data, &filter->context) : 0;
    fflush(stdout);
    return check_result(filter, "on a sample", filter->failure, error) &&
           check_result(filter, "to stop", result, error);
}

void dlfilter_free(Dlfilter *filter)
{
    dlfilter_context_clear(&filter->context);
    g_free(filter);
}

static bool passes(Dlfilter *filter, typeof(filter_event) *function)
{
    const int result =
        function ? function(filter->data, &filter->context.sample, &filter->context) : 0;
    filter->failure = MIN(result, 0);
    return result == 0;
}

bool dlfilter_keeps(Dlfilter *filter, Worker *worker, bool is_selected)
{
    if (filter->failure)
        return false;
    dlfilter_context_enter(&filter->context, worker, !is_selected);
    const bool keeps = passes(filter, filter->early) && is_selected && passes(filter, filter->late);
    filter->context.worker = NULL;
    return keeps;
}

bool dlfilter_has_failed(const Dlfilter *filter)
{
    return filter->failure;
}

/* Loading a library runs its code, so only a trusted file that names the interface is loaded. */
static void *load_to_describe(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !file_owner_is_trusted(&status))
        return NULL;
    g_autoptr(GBytes) content = file_read_at(AT_FDCWD, path);
    const Bytes bytes = bytes_view(content);
    return bytes.size && memmem(bytes.data, bytes.size, "filter_event", strlen("filter_event"))
               ? library_load(path)
               : NULL;
}

static void write_entry(const char *folder, const char *name, bool is_verbose, GString *out)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    void *library = g_str_has_suffix(name, ".so") ? load_to_describe(path) : NULL;
    if (!library || !(FIND(library, filter_event) || FIND(library, filter_event_early)))
        return;
    typeof(filter_description) *describe = FIND(library, filter_description);
    const char *details = NULL, *summary = describe ? describe(&details) : NULL;
    g_autofree char *shown = text_dup_printable(name);
    g_string_append_printf(out, "  %-*s ", NAME_WIDTH, shown);
    text_untrusted(out, summary ?: "");
    text_char(out, '\n');
    g_auto(GStrv) lines = g_strsplit(is_verbose && details ? details : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        text_repeat(out, ' ', NAME_WIDTH + 3);
        text_untrusted(out, *line);
        text_char(out, '\n');
    }
}

void dlfilters_write(bool is_verbose, GString *out)
{
    text_add(out, "List of available dlfilters:\n");
    g_autoptr(GPtrArray) folders = filter_folders();
    FOR_EACH_POINTER(char, folder, folders) {
        g_autoptr(GPtrArray) names = file_list(AT_FDCWD, folder);
        FOR_EACH_POINTER(char, name, names)
            write_entry(folder, name, is_verbose, out);
    }
}
