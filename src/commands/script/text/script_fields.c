#include "commands/script/text/script_fields.h"

#include "base/error.h"
#include "perfdata/auxtrace/synthesized.h"

static const char *const kind_names[EVENT_KINDS] = {
    [PERF_TYPE_HARDWARE] = "hw", [PERF_TYPE_SOFTWARE] = "sw",      [PERF_TYPE_TRACEPOINT] = "trace",
    [PERF_TYPE_RAW] = "raw",     [PERF_TYPE_BREAKPOINT] = "break", [KIND_SYNTH] = "synth",
};

/* Cache events, and those of other PMUs, count as hardware events. */
static u32 kind_of(const Attr *attr)
{
    if (attr->type == TYPE_SYNTHESIZED)
        return KIND_SYNTH;
    return attr->type < PERF_TYPE_MAX && kind_names[attr->type] ? attr->type : PERF_TYPE_HARDWARE;
}

/* Why one of perf's fields cannot be printed; or NULL. */
static const char *why_lacking(const char *name)
{
    return str_equal(name, "ipc") ? "a trace's cycles are not counted (for counters, record a "
                                    "group with :S and give -F +metric)"
           : str_equal(name, "brcntr")
               ? "the counts that branches carry are not decoded (brstackinsn has their cycles)"
               : NULL;
}

static bool choose(Choice *choices, const char *word, GError **error)
{
    const char *name = word + (*word == '+' || *word == '-');
    if (why_lacking(name))
        return *word == '-' ||
               fail(error, ERROR_UNSUPPORTED, "perch has no '%s': %s", name, why_lacking(name));
    const Field *field = field_require(name, FIELD_IN_SCRIPT, error);
    if (!field)
        return false;
    Choice *choice = &choices[field - field_registry];
    *choice = *word == '-' || *choice == CHOICE_NO ? CHOICE_NO : CHOICE_YES;
    return true;
}

bool script_fields_parse(ScriptFields *fields, const char *text, GError **error)
{
    u32 first = 0, end = EVENT_KINDS;
    const char *colon = strchr(text, ':');
    if (colon) {
        g_autofree char *kind = g_strndup(text, (size_t)(colon - text));
        while (first < EVENT_KINDS && g_strcmp0(kind, kind_names[first]) != 0)
            first++;
        if (first == EVENT_KINDS)
            return fail(
                error, ERROR_INVALID,
                "unknown kind of event '%s'. The kinds are hw, sw, trace, raw, break and synth",
                kind);
        end = first + 1;
    }

    Choice choices[MOST_FIELDS] = {0};
    bool lists = false, adjusts = false;
    g_auto(GStrv) names = g_strsplit_set(colon ? colon + 1 : text, ", ", -1);
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        if (!choose(choices, *name, error))
            return false;
        *(**name == '+' || **name == '-' ? &adjusts : &lists) = true;
    }
    if (lists && adjusts)
        return fail(error, ERROR_INVALID,
                    "a list of fields cannot be mixed with +field and -field");
    if (!colon && !lists && !adjusts)
        return fail(error, ERROR_INVALID, "the list of fields is empty");

    for (u32 kind = first; kind < end; kind++) {
        fields->kinds[kind].replaces_defaults |= !adjusts;
        for (size_t i = 0; i < MOST_FIELDS; i++)
            if (choices[i] || !adjusts)
                fields->kinds[kind].choices[i] = choices[i];
    }
    return true;
}

ScriptParts script_fields_asked(const ScriptFields *fields)
{
    ScriptParts asked = 0;
    for (u32 kind = 0; kind < EVENT_KINDS; kind++)
        FOR_EACH_FIELD(field)
            asked |=
                fields->kinds[kind].choices[field - field_registry] == CHOICE_YES ? field->part : 0;
    return asked;
}

static Choice choice_for(const ScriptFields *fields, const Field *field, const Attr *attr)
{
    return fields->kinds[kind_of(attr)].choices[field - field_registry];
}

bool script_fields_check(const ScriptFields *fields, const GPtrArray *events, GError **error)
{
    FOR_EACH_FIELD(field) {
        const Event *first = NULL;
        bool is_recorded = false;
        FOR_EACH_POINTER(Event, event, events) {
            if (attr_is_dummy(&event->attr) ||
                choice_for(fields, field, &event->attr) != CHOICE_YES)
                continue;
            is_recorded |= field_is_recorded(field, &event->attr);
            first = first ?: event;
        }
        /* BOLT looks for these very words. */
        if (first && !is_recorded)
            return fail(
                error, ERROR_UNSUPPORTED,
                "Samples for '%s' event do not have %s attribute set. Cannot print '%s' field.",
                first->name, field->sample_type_name, field->name);
    }
    return true;
}

static bool is_default(const Field *field, const Attr *attr, bool shows_stacks)
{
    const u32 kind = kind_of(attr);
    const ScriptParts always = SHOW_COMM | SHOW_TID | SHOW_CPU | SHOW_TIME | SHOW_EVENT;
    const ScriptParts place = SHOW_IP | SHOW_SYM | SHOW_SYMOFF | SHOW_DSO;
    if (kind == PERF_TYPE_TRACEPOINT)
        return field->part & (always | SHOW_TRACE | (shows_stacks ? place : 0));
    if (kind == KIND_SYNTH)
        return field->part & (always | SHOW_SYNTH | place);
    return field->part &
               (always | SHOW_PERIOD | place | (attr_lists_branches(attr) ? SHOW_ADDR : 0) |
                (attr_is_bpf_output(attr) ? SHOW_BPF_OUTPUT : 0)) ||
           (kind == PERF_TYPE_RAW && field->is_raw_default);
}

bool script_fields_show(const ScriptFields *fields, const Field *field, const Attr *attr,
                        bool shows_stacks)
{
    const u32 kind = kind_of(attr);
    return field_is_recorded(field, attr) &&
           choice_or(choice_for(fields, field, attr), !fields->kinds[kind].replaces_defaults &&
                                                          is_default(field, attr, shows_stacks));
}
