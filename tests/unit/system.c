#include "suites.h"

#include "system/core_pmu.h"

static void put(const char *root, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void test_each_cpu_has_its_own_kind_of_pmu(void)
{
    const char *root = "pmus"; /* pytest runs this in a folder of its own */
    put(root, "cpu_core/type", "4\n");
    put(root, "cpu_core/cpus", "0-1,4\n");
    put(root, "cpu_atom/type", "10\n");
    put(root, "cpu_atom/cpus", "2-3\n");
    put(root, "uncore_imc/type", "19\n");
    put(root, "uncore_imc/cpumask", "5\n");
    const u32 expected[] = {4, 4, 10, 10, 4, 0};
    for (int cpu = 0; cpu < (int)G_N_ELEMENTS(expected); cpu++)
        g_assert_cmpuint(core_pmu_type(root, cpu), ==, expected[cpu]);
}

void add_system_tests(void)
{
    g_test_add_func("/system/core-pmus", test_each_cpu_has_its_own_kind_of_pmu);
}
