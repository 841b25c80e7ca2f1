#include "commands/stat/root_ports.h"

#include "system/topology.h"

/* Intel's UNC_IIO_DATA_REQ_OF_CPU and UNC_IIO_DATA_REQ_BY_CPU, which count four bytes at a time. */
#define IN_MEGABYTES(title)                                                   \
    {                                                                         \
        .name = title "(MB)", .pmu = "", .unit = "", .scale = 4.0 / (1 << 20) \
    }

static const struct Direction {
    const char *event, *terms;
    VendorMetric metric;
} directions[] = {
    {"inbound_read", "event=0x83,umask=0x4", IN_MEGABYTES("Inbound Read")},
    {"inbound_write", "event=0x83,umask=0x1", IN_MEGABYTES("Inbound Write")},
    {"outbound_read", "event=0xc0,umask=0x4", IN_MEGABYTES("Outbound Read")},
    {"outbound_write", "event=0xc0,umask=0x1", IN_MEGABYTES("Outbound Write")},
};

static bool parse_address(const char *text, RootPort *port)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    guint64 segment, bus;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[0], 16, 0, G_MAXUINT32, &segment, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 16, 0, G_MAXUINT8, &bus, NULL))
        return false;
    port->segment = (u32)segment;
    port->bus = (u32)bus;
    return true;
}

static int compare_dies(const void *left, const void *right, void *context)
{
    const GArray *places = context;
    const guint first = *(const guint *)left, second = *(const guint *)right;
    if (MAX(first, second) >= places->len)
        return COMPARE(first, second);
    const CpuPlace *a = &g_array_index(places, CpuPlace, first),
                   *b = &g_array_index(places, CpuPlace, second);
    return COMPARE(a->socket, b->socket) ?: COMPARE(a->die, b->die);
}

/* The PMU names one CPU of each die, and its file "dieN" has the address of that die's port. */
static void add_ports(GArray *ports, const Pmu *pmu, const GArray *places)
{
    g_autoptr(GArray) cpus = g_array_copy(pmu->cpus);
    g_array_sort_with_data(cpus, compare_dies, (void *)places);
    for (int die = 0; die < (int)cpus->len; die++) {
        g_autofree char *file = g_strdup_printf("die%d", die), *address = pmu_file(pmu, file);
        RootPort port = {.pmu = pmu, .die = die, .cpu = g_array_index(cpus, int, die)};
        if (address && parse_address(address, &port))
            g_array_append_val(ports, port);
    }
}

static bool has_address(const GArray *ports, const RootPort *wanted)
{
    FOR_EACH(RootPort, port, ports)
        if (port->segment == wanted->segment && port->bus == wanted->bus)
            return true;
    return false;
}

static GArray *select_ports(const GArray *all, const char *names, GError **error)
{
    g_autoptr(GArray) wanted = ARRAY_OF(RootPort);
    g_auto(GStrv) words = g_strsplit(*names ? names : " ", ",", -1);
    for (char **word = words; *word; word++) {
        RootPort port = {0};
        if (!parse_address(*word, &port) || !has_address(all, &port))
            return fail_null(error, ERROR_NOT_FOUND,
                             "there is no root port '%s' (see 'perch iostat list')", *word);
        g_array_append_val(wanted, port);
    }
    GArray *chosen = ARRAY_OF(RootPort);
    FOR_EACH(RootPort, port, all)
        if (has_address(wanted, port))
            g_array_append_vals(chosen, port, 1);
    return chosen;
}

GArray *root_ports_find(const GPtrArray *pmus, const char *names, GError **error)
{
    g_autoptr(GArray) places = topology_of_host();
    g_autoptr(GArray) all = ARRAY_OF(RootPort);
    FOR_EACH_POINTER(Pmu, pmu, pmus)
        if (pmu->cpus && pmu_matches(pmu, "uncore_iio"))
            add_ports(all, pmu, places);
    if (!all->len)
        return fail_null(error, ERROR_UNSUPPORTED,
                         "this machine has no counters for its PCIe root ports: they need an Intel "
                         "Xeon since Skylake, outside a virtual machine (for disks, try 'perch "
                         "stat -a -e block:block_rq_issue')");
    return names ? select_ports(all, names, error) : g_steal_pointer(&all);
}

char *root_port_name(const RootPort *port)
{
    return g_strdup_printf("%04x:%02x", port->segment, port->bus);
}

void root_ports_write_list(const GArray *ports, GString *out)
{
    FOR_EACH(RootPort, port, ports) {
        g_autofree char *name = root_port_name(port);
        g_string_append_printf(out, "S%d-%s<%s>\n", port->die, port->pmu->name, name);
    }
}

/* A stack's lanes are in four parts, or since Ice Lake, whose mask is wider, in eight. The bits
 * above those are the IOMMU's. */
static unsigned parts_of(const Pmu *pmu)
{
    return __builtin_popcountll(pmu_term_mask(pmu, "ch_mask")) > 8 ? 0xff : 0xf;
}

static char *group_of(const RootPort *port)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++)
        g_string_append_printf(text, "%c%s/%s,ch_mask=%#x,fc_mask=0x7,cpu=%d,name=%s/",
                               i ? ',' : '{', port->pmu->name, directions[i].terms,
                               parts_of(port->pmu), port->cpu, directions[i].event);
    return g_string_free(g_string_append_c(text, '}'), false);
}

bool root_ports_add_events(const GArray *ports, EventList *list, GPtrArray *metrics, GError **error)
{
    const guint first = list->specs->len;
    FOR_EACH(RootPort, port, ports) {
        g_autofree char *group = group_of(port);
        if (!event_list_parse(list, group, error))
            return false;
    }
    /* A direction is one event on all the ports, as if a pattern had named their PMUs. */
    EventSpec **specs = (EventSpec **)list->specs->pdata + first;
    for (guint i = 0; i < list->specs->len - first; i++)
        specs[i]->origin = specs[i % G_N_ELEMENTS(directions)]->origin;
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++)
        g_ptr_array_add(metrics, chosen_metric_of_event(&directions[i].metric, specs[i]));
    return true;
}
