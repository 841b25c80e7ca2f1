/* In place of libFuzzer, for any compiler: runs each file, and ROUNDS seeded mutations of it.
 * usage: fuzz ROUNDS FILE... */
#include "targets.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

static void run_mutation(const char *seed, size_t size, GRand *chance)
{
    static const uint8_t edges[] = {0, 1, 0x7f, 0x80, 0xff};
    size = g_rand_int_range(chance, 0, 8) ? size : g_rand_int(chance) % size + 1;
    g_autofree uint8_t *data = g_memdup2(seed, size);
    for (int changes = g_rand_int_range(chance, 1, 5); changes--;) {
        const uint8_t byte = g_rand_boolean(chance) ? edges[g_rand_int(chance) % sizeof edges]
                                                    : data[g_rand_int(chance) % size];
        data[g_rand_int(chance) % size] = byte;
    }
    LLVMFuzzerTestOneInput(data, size);
}

int main(int argc, char **argv)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    long runs = 0;
    for (int i = 2; i < argc; i++) {
        g_autofree char *seed = NULL;
        size_t size;
        g_assert_true(g_file_get_contents(argv[i], &seed, &size, NULL));
        LLVMFuzzerTestOneInput((const uint8_t *)seed, size);
        for (long round = strtol(argv[1], NULL, 10); size && round--; runs++)
            run_mutation(seed, size, chance);
    }
    printf("%ld\n", runs);
}
