#include "commands/script/named/exec_path.h"

static void add_if_there(GPtrArray *folders, const char *root, const char *subfolder)
{
    g_autofree char *path = g_build_filename(root, subfolder, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        g_ptr_array_add(folders, g_steal_pointer(&path));
}

GPtrArray *exec_path_folders(const char *subfolder)
{
    GPtrArray *folders = POINTERS_FREED_BY(g_free);
    const char *chosen = g_getenv("PERF_EXEC_PATH");
    if (chosen && *chosen) {
        add_if_there(folders, chosen, subfolder);
        return folders;
    }
    g_autofree char *own = g_build_filename(g_get_home_dir(), "libexec/perf-core", NULL);
    const char *const roots[] = {own, "/usr/local/libexec/perf-core", "/usr/libexec/perf-core",
                                 "/usr/lib/perf-core", "/usr/lib/perf"};
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        add_if_there(folders, roots[i], subfolder);
    return folders;
}
