#include "ui/report/false_sharing_json.h"

#include "profile/histogram.h"
#include "ui/report/false_sharing_text.h"

/* An address may be too large for a reader's numbers. */
static json_t *json_address(u64 address)
{
    return json_sprintf("0x%" PRIx64, address);
}

static json_t *measured(const Sharing *sharing, u64 count)
{
    return sharing->is_estimate ? json_null() : json_count(count);
}

static json_t *traffic_object(const Sharing *sharing, const Traffic *traffic)
{
    return json_pack(
        "{sf so so so so so so so so so}", "percent", percent_of(traffic->weight, sharing->whole),
        "samples", json_count(traffic->samples), "contended", json_count(traffic->contended),
        "loads", json_count(traffic->loads), "stores", json_count(traffic->stores), "locked",
        json_count(traffic->locked), "local_hitm", measured(sharing, traffic->snoops[SNOOP_LOCAL]),
        "remote_hitm", measured(sharing, traffic->snoops[SNOOP_REMOTE]), "peer",
        measured(sharing, traffic->snoops[SNOOP_PEER]), "load_cycles",
        measured(sharing, traffic->load_cycles));
}

static json_t *side_object(const Sharing *sharing, const Side *side)
{
    const Context *context = side->tally->context;
    const Place *place = &side->place;
    const bool by_code = sharing_splits_by_code(sharing),
               by_tid = sharing_splits_by(sharing, SIDE_BY_TID);
    json_t *object = json_pack("{si so ss ss si}", "offset", (int)side->offset, "size",
                               side->size ? json_count(side->size) : json_null(), "data",
                               side->tally->datum->exact_name, "access",
                               sharing_access_name(&side->traffic), "cpus", (int)side->cpu_count);
    if (by_tid || sharing_splits_by(sharing, SIDE_BY_PID))
        json_object_set_new(object, "pid", json_integer(context->pid));
    if (by_tid)
        json_object_update_new(object,
                               json_pack("{si ss?}", "tid", context->tid, "comm", context->comm));
    if (by_code || sharing_splits_by(sharing, SIDE_BY_BINARY))
        json_object_set_new(object, "dso", json_string(place_binary_name(place)));
    if (by_code)
        json_object_update_new(
            object, json_pack("{so ss? ss? so}", "code", json_address(place->location->address),
                              "symbol", place->scope.symbol ? place_function_name(place) : NULL,
                              "file", place->scope.file, "line",
                              place->scope.file ? json_count(place->scope.line) : json_null()));
    json_object_update_new(object, traffic_object(sharing, &side->traffic));
    return object;
}

static json_t *line_object(const Sharing *sharing, const SharedLine *line)
{
    static const char *const kinds[] = {[SHARING_UNKNOWN] = "unknown",
                                        [SHARING_FALSE] = "false",
                                        [SHARING_TRUE] = "true",
                                        [SHARING_BOTH] = "both",
                                        [SHARING_NONE] = "none"};
    json_t *sides = json_array();
    FOR_EACH(Side, side, line->sides)
        json_array_append_new(sides, side_object(sharing, side));
    json_t *object = json_pack("{so ss si}", "address", json_address(line->address), "sharing",
                               kinds[line->kind], "threads", (int)line->thread_count);
    json_object_update_new(object, traffic_object(sharing, &line->traffic));
    json_object_set_new(object, "sides", sides);
    return object;
}

json_t *sharing_json(const Sharing *sharing)
{
    json_t *lines = json_array();
    FOR_EACH(SharedLine, line, sharing->lines)
        json_array_append_new(lines, line_object(sharing, line));
    g_autoptr(GString) summary = g_string_new(NULL);
    sharing_write_summary(sharing, summary);
    return json_pack("{ss so sb sf si so so}", "summary", summary->str, "lost_samples",
                     json_count(record_stats_lost(&sharing->profile->session->stats)),
                     "is_estimate", sharing->is_estimate, "unknown_percent",
                     sharing_unknown_percent(sharing), "line_size", (int)sharing->line_size,
                     "totals", traffic_object(sharing, &sharing->traffic), "lines", lines);
}
