#include "suites.h"

#include "symbols/cache/build_id_cache.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/resource.h>

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
    return remove(path);
}

static void test_running_out_of_descriptors(void)
{
    g_autofree char *root = g_dir_make_tmp("perch-cache-XXXXXX", NULL);
    const CachedFile file = {
        .id = {.bytes = {0xab, 0xcd}, .size = 2}, .name = "/app", .item = CACHED_ELF};
    g_auto(CacheTempFile) temp = NO_CACHE_TEMP_FILE;
    g_autoptr(GError) error = NULL;
    g_assert_true(build_id_cache_begin(root, &temp, NULL));

    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){.rlim_max = usual.rlim_max});
    const bool is_added = build_id_cache_commit(root, &file, &temp, true, &error);
    setrlimit(RLIMIT_NOFILE, &usual);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

    g_assert_false(is_added);
    g_assert_cmpint(error->code, ==, ERROR_EXHAUSTED);
}

void add_build_id_cache_tests(void)
{
    g_test_add_func("/build-id-cache/out-of-descriptors", test_running_out_of_descriptors);
}
