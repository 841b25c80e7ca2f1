#include "ui/report/false_sharing_nodes.h"

#include "base/text.h"
#include "perfdata/topology.h"

const char *sharing_nodes_heading(const Sharing *sharing, NodeDetail detail)
{
    if (detail != NODES_WITH_SHARES)
        return detail == NODES_WITH_CPUS ? "Node{cpu list}" : "Node";
    return sharing->is_estimate                           ? "Node{cpus %contended %stores}"
           : sharing->options.snoop.keys[0] == SNOOP_PEER ? "Node{cpus %peers %stores}"
                                                          : "Node{cpus %hitms %stores}";
}

static void write_share(u64 part, u64 whole, GString *out)
{
    text_char(out, ' ');
    if (whole)
        text_decimal(out, percent_of(part, whole), 1);
    text_add(out, whole ? "%" : "n/a");
}

void sharing_nodes_write(const SharingSide *side, NodeDetail detail, GString *out)
{
    FOR_EACH(SideNode, node, side->nodes) {
        if (node != (SideNode *)side->nodes->data)
            text_char(out, detail == NODES_ALONE ? ',' : ' ');
        if (node->number < 0)
            text_char(out, '?');
        else
            text_signed(out, node->number, 0);
        if (detail == NODES_WITH_SHARES) {
            g_string_append_printf(out, "{%u", node->cpus->len);
            write_share(node->traffic.contended, side->traffic.contended, out);
            write_share(node->traffic.stores, side->traffic.stores, out);
            text_char(out, '}');
        } else if (detail == NODES_WITH_CPUS) {
            g_autofree char *cpus = topology_list_text(node->cpus);
            g_string_append_printf(out, "{%s}", cpus);
        }
    }
}

json_t *sharing_nodes_json(const SharingSide *side)
{
    json_t *nodes = json_array();
    FOR_EACH(SideNode, node, side->nodes) {
        json_t *cpus = json_array();
        FOR_EACH(int, cpu, node->cpus)
            json_array_append_new(cpus, json_integer(*cpu));
        json_array_append_new(
            nodes, json_pack("{so so so so}", "node",
                             node->number < 0 ? json_null() : json_integer(node->number), "cpus",
                             cpus, "contended", json_count(node->traffic.contended), "stores",
                             json_count(node->traffic.stores)));
    }
    return nodes;
}
