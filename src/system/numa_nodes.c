#include "system/numa_nodes.h"

#include "system/cpu_list.h"

GArray *numa_nodes_by_cpu(const Header *header)
{
    GArray *nodes = ARRAY_OF(int);
    Cursor in = header_feature(header, FEATURE_NUMA_TOPOLOGY);
    for (u32 count = cursor_u32(&in); count && !in.overrun; count--) {
        const int node = (int)cursor_u32(&in);
        cursor_skip(&in, 2 * sizeof(u64)); /* its memory */
        g_autoptr(GArray) cpus = cpu_list_parse(feature_string(&in), NULL) ?: ARRAY_OF(int);
        FOR_EACH(int, cpu, cpus) {
            while (nodes->len <= (guint)*cpu)
                ARRAY_ADD(int, nodes, -1);
            g_array_index(nodes, int, *cpu) = node;
        }
    }
    return nodes;
}
