#include "commands/archive/unpack.h"

#include "base/file/file.h"
#include "base/text.h"
#include "perfdata/archive/archive_contents.h"
#include "record/destination.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/cache/cache_named_file.h"

#include <errno.h>
#include <fcntl.h>

/* The names that perch and perf give. */
#define USUAL_NAMES "perf*.tar.zst perf*.tar.bz2 *.data.tar.zst *.data.tar.bz2"

static char *find_only_archive(GError **error)
{
    g_autoptr(GPtrArray) names = file_list(AT_FDCWD, ".");
    const char *found = NULL;
    FOR_EACH_POINTER(char, name, names) {
        if (!text_matches_any(name, USUAL_NAMES))
            continue;
        if (found)
            return fail_null(error, ERROR_INVALID, "both %s and %s are here (name one)", found,
                             name);
        found = name;
    }
    return g_strdup(found)
               ?: fail_null(error, ERROR_NOT_FOUND, "there is no archive here (name one)");
}

static PerfArchive *open_archive(const char *path, bool force, GError **error)
{
    struct stat status;
    if (!force && stat(path, &status) == 0 && !file_owner_is_trusted(&status))
        return fail_null(error, ERROR_PERMISSION, NOT_OWNED, path);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !perf_archive_is_at(path))
        return fail_null(error, ERROR_INVALID,
                         "%s is not an archive (a recording needs no unpacking: give it to -i)",
                         path);
    PerfArchive *archive = perf_archive_open_any(path, error);
    if (!archive)
        g_prefix_error(error, "cannot read %s: ", path);
    return archive;
}

typedef struct {
    const char *root;
    MessageFunction *explain;
    unsigned counts[IMPORT_UNSUITED + 1];
} Import;

static bool import_file(void *context, const CachedFile *file, GError **error)
{
    Import *import = context;
    /* These are orders for the kernel, which someone else's archive must not give. */
    if (str_equal(file->item, "probes"))
        return true;
    const ImportResult result = cache_import(import->root, file, error);
    import->counts[result]++;
    if (result == IMPORT_ADDED || result == IMPORT_UNSUITED)
        import->explain("%s %s%s/%s", result == IMPORT_ADDED ? "added" : "left out", file->name,
                        build_id_text(&file->id).hex, file->item);
    return result != IMPORT_FAILED;
}

static bool write_recording(Destination *destination, GBytes *recording, GError **error)
{
    const Bytes bytes = bytes_view(recording);
    if (!file_write_all(destination->file.fd, bytes.data, bytes.size))
        return fail(error, error_kind(errno), "cannot write %s: %s", destination->file.path,
                    g_strerror(errno));
    return output_file_publish(&destination->file, error);
}

static bool unpack_recording(Invocation *invocation, GBytes *recording, const char *path,
                             GError **error)
{
    Destination destination = {0};
    const bool is_written =
        destination_create(&destination, path, invocation_output_flags(invocation), error) &&
        write_recording(&destination, recording, error);
    if (is_written && destination.file.is_regular)
        invocation_notifier(invocation)("wrote %s", path);
    output_file_clear(&destination.file);
    return is_written;
}

/* Someone else chose the name, which must not hide, or pass for an option or a terminal's code. */
static const char *usable_name(const char *name)
{
    return g_regex_match_simple("^[.-]|[[:cntrl:]]", name, G_REGEX_RAW, 0) ? "perf.data" : name;
}

bool archive_unpack(Invocation *invocation, const UnpackOptions *options, GError **error)
{
    g_autofree char *path = g_strdup(options->path) ?: find_only_archive(error);
    g_autofree char *root = build_id_cache_root();
    g_autoptr(PerfArchive) archive = path && build_id_cache_check_owner(root, error)
                                         ? open_archive(path, options->force, error)
                                         : NULL;
    Import import = {.root = root, .explain = invocation_explainer(invocation)};
    if (!archive || !perf_archive_visit(archive, import_file, &import, error))
        return false;
    const char *name;
    g_autoptr(GBytes) recording = perf_archive_map_recording(archive, &name);
    const unsigned cached = import.counts[IMPORT_ADDED] + import.counts[IMPORT_PRESENT],
                   unsuited = import.counts[IMPORT_UNSUITED];
    if (!recording && !cached)
        return fail(error, ERROR_DAMAGED, "%s has neither a recording nor builds", path);
    MessageFunction *notify = invocation_notifier(invocation);
    notify("%s has %u file%s of the archive, %u of them new", root, cached, plural(cached),
           import.counts[IMPORT_ADDED]);
    if (unsuited)
        notify("note: left out %u file%s that the cache cannot hold (-v lists them, and -i %s "
               "uses them)",
               unsuited, plural(unsuited), path);
    if (!recording)
        return !options->output || fail(error, ERROR_NOT_FOUND, "%s has no recording for -o", path);
    return unpack_recording(invocation, recording, options->output ?: usable_name(name), error);
}
