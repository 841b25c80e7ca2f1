#include "ui/report/false_sharing_text.h"

#include "base/text.h"
#include "ui/report/report_heading.h"

enum { MOST_UNKNOWN_PERCENT = 25 };

const SharingWords sharing_words[] = {
    [SHARING_UNKNOWN] =
        {"unknown", "unknown",
         "the other side was not sampled (record both loads and stores, for longer)"},
    [SHARING_FALSE] = {"false", "false sharing", "threads use different bytes of it"},
    [SHARING_TRUE] = {"true", "true sharing",
                      "threads use the same bytes (write less often, or give each its own copy)"},
    [SHARING_BOTH] = {"both", "true and false sharing",
                      "threads use the same bytes, and others beside them"},
    [SHARING_NONE] = {"none", "no contention", "its threads only read it, or took turns"},
};

void sharing_write_summary(const Sharing *sharing, GString *out)
{
    static const char *const snoops[SNOOP_KINDS] = {"total HITMs", "local HITMs", "remote HITMs",
                                                    "peer snoops"};
    if (!sharing->is_estimate && !sharing->traffic.loads)
        text_add(out, "Cannot tell: no load was sampled, and only loads show contention.");
    else if (!sharing->traffic.contended && !sharing->whole)
        text_add(out, "No cache line is contended.");
    else if (!sharing->is_estimate)
        g_string_append_printf(out, "Cache lines by their share of %" PRIu64 " %s.", sharing->whole,
                               snoops[sharing->options.snoop.keys[0]]);
    else if (sharing->lines->len)
        g_string_append_printf(out,
                               "An estimated %.2f%% of the time went on contended cache lines.",
                               percent_of(sharing->traffic.weight, sharing->whole));
    else if (sharing_unknown_percent(sharing) > MOST_UNKNOWN_PERCENT)
        g_string_append_printf(
            out,
            "Cannot tell: no contention was seen, but %.2f%% of the time has no known address%s.",
            sharing_unknown_percent(sharing),
            sharing->period_by_certainty[ADDRESS_AFTER_JOIN] ? " (try --guess-previous)" : "");
    else
        text_add(out, "No cache line is contended, as far as this estimate can tell.");
}

void sharing_write_verdict(const Sharing *sharing, const SharedLine *line, GString *out)
{
    const SharingWords *words = &sharing_words[line->kind];
    g_string_append_printf(out, "0x%" PRIx64 ": %s: %s", line->address, words->name,
                           words->meaning);
    if (line->kind == SHARING_FALSE || line->kind == SHARING_BOTH)
        g_string_append_printf(out, " (pad or align them %u bytes apart)", sharing->line_size);
}

void sharing_write_totals(const Sharing *sharing, GString *out)
{
    const AccessCounts *all = &sharing->traffic;
    const struct {
        const char *label;
        u64 count;
        bool needs_hardware;
    } totals[] = {
        {"Total records", all->samples},
        {"Load Operations", all->loads},
        {"Store Operations", all->stores},
        {"Locked Load/Store Operations", all->locked},
        {"Load Local HITM", all->snoops[SNOOP_LOCAL], .needs_hardware = true},
        {"Load Remote HITM", all->snoops[SNOOP_REMOTE], .needs_hardware = true},
        {"Load HIT Peer", all->snoops[SNOOP_PEER], .needs_hardware = true},
        {"Total Shared Cache Lines", sharing->shared_count},
        {"Total Lost Samples", record_stats_lost(&sharing->profile->session->stats)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        g_string_append_printf(out, "# %-28s : ", totals[i].label);
        if (totals[i].needs_hardware && sharing->is_estimate)
            text_padded(out, "N/A", 10);
        else
            text_unsigned(out, totals[i].count, 10);
        text_char(out, '\n');
    }
    if (sharing->is_estimate) {
        estimate_write_shares(sharing->period_by_certainty, g_string_append(out, "# "));
        text_char(out, '\n');
    }
}
