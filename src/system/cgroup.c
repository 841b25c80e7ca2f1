#include "system/cgroup.h"

#include "base/file/file.h"
#include "base/quantity.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>

/* The perf_event controller is in the cgroup v2 hierarchy, unless a v1 hierarchy has claimed it. */
static char *hierarchy_root(GError **error)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *root = NULL;
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        if ((str_equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
            (str_equal(mount->mnt_type, "cgroup2") && !root)) {
            g_free(root);
            root = g_strdup(mount->mnt_dir);
        }
    }
    if (mounts)
        endmntent(mounts);
    return root
               ?: fail_null(
                      error, ERROR_UNSUPPORTED,
                      "no cgroup hierarchy is mounted (mount -t cgroup2 none /sys/fs/cgroup)");
}

int cgroup_open(const char *name, GError **error)
{
    g_autofree char *root = hierarchy_root(error);
    if (!root)
        return -1;
    g_autofree char *path = g_build_filename(g_str_has_prefix(name, root) ? "" : root, name, NULL);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        error_set(error, error_kind(errno),
                  "cannot open the cgroup %s: %s (/proc/PID/cgroup names a process's)", path,
                  g_strerror(errno));
    return fd;
}

/* On a 32-bit kernel, the inode's number is only half of the id. A file handle has it all. */
static u64 id_of(int folder)
{
    g_autofree struct file_handle *handle = g_malloc0(sizeof *handle + sizeof(u64));
    handle->handle_bytes = sizeof(u64);
    struct stat status;
    u64 id = fstat(folder, &status) == 0 ? status.st_ino : 0;
    if (sizeof(long) < sizeof id &&
        name_to_handle_at(folder, "", handle, &(int){0}, AT_EMPTY_PATH) == 0)
        memcpy(&id, handle->f_handle, sizeof id);
    return id;
}

bool cgroup_id(const char *name, u64 *id, GError **error)
{
    auto_fd folder = cgroup_open(name, error);
    *id = folder < 0 ? 0 : id_of(folder);
    return folder >= 0;
}

/* A cgroup has dozens of files, so do not open each to find its folders. */
static int is_child(const struct dirent *entry)
{
    return (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
           !str_equal(entry->d_name, ".") && !str_equal(entry->d_name, "..");
}

static void visit_tree(int parent, const char *entry, const char *name, CgroupVisitor *visit,
                       void *context)
{
    auto_fd folder = openat(parent, entry, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    visit(context, id_of(folder), name);
    g_autofree struct dirent **children = NULL;
    const int count = scandirat(folder, ".", &children, is_child, versionsort);
    for (int i = 0; i < count; i++) {
        g_autofree struct dirent *child = children[i];
        g_autofree char *path = g_build_filename(name, child->d_name, NULL);
        visit_tree(folder, child->d_name, path, visit, context);
    }
}

void cgroups_visit(CgroupVisitor *visit, void *context)
{
    g_autofree char *root = hierarchy_root(NULL);
    if (root)
        visit_tree(AT_FDCWD, root, "/", visit, context);
}

typedef struct {
    const char *root;
    GHashTable *ids;
} ThreadSearch;

static void add_threads(void *context, u64 id, const char *name)
{
    const ThreadSearch *search = context;
    g_autofree char *path = g_build_filename(search->root, name, NULL);
    auto_fd folder = open(path, O_PATH | O_CLOEXEC);
    g_autoptr(GBytes) list =
        file_read_at(folder, "cgroup.threads") ?: file_read_at(folder, "tasks");
    g_auto(GStrv) tids = g_strsplit(list ? g_bytes_get_data(list, NULL) : "", "\n", -1);
    u64 tid;
    for (char **line = tids; *line; line++)
        if (number_parse(*line, &tid))
            g_hash_table_insert(search->ids, GINT_TO_POINTER((int)tid), g_memdup2(&id, sizeof id));
}

GHashTable *cgroups_by_thread(void)
{
    g_autofree char *root = hierarchy_root(NULL);
    ThreadSearch search = {.root = root, .ids = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    cgroups_visit(add_threads, &search);
    return search.ids;
}

typedef struct {
    const GRegex *pattern;
    GPtrArray *names;
} CgroupSearch;

static void add_if_matching(void *context, G_GNUC_UNUSED u64 id, const char *name)
{
    const CgroupSearch *search = context;
    const char *relative = name + 1;
    if (*relative && g_regex_match(search->pattern, relative, 0, NULL))
        g_ptr_array_add(search->names, g_strdup(relative));
}

GPtrArray *cgroups_named(const char *list, GError **error)
{
    g_autoptr(GPtrArray) names = POINTERS_FREED_BY(g_free);
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    for (char **word = words; *word; word++) {
        if (!strpbrk(*word, "[](){}|*+?^$")) {
            g_ptr_array_add(names, g_strdup(*word));
            continue;
        }
        g_autofree char *root = hierarchy_root(error);
        g_autoptr(GError) invalid = NULL;
        g_autoptr(GRegex) pattern = root ? g_regex_new(*word, G_REGEX_RAW, 0, &invalid) : NULL;
        if (!pattern)
            return invalid ? fail_null(error, ERROR_INVALID, "%s", invalid->message) : NULL;
        cgroups_visit(add_if_matching, &(CgroupSearch){.pattern = pattern, .names = names});
    }
    return names->len ? g_steal_pointer(&names)
                      : fail_null(error, ERROR_NOT_FOUND, "no cgroup matches '%s'", list);
}
