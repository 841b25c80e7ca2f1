#include "commands/script/text/script_layout.h"

#include "perfdata/auxtrace/synthesized.h"

static SymbolDetail detail_for(const ScriptLayout *script, const EventLayout *event)
{
    /* A tracepoint may print a kernel address as a name. */
    const ScriptParts named =
        SHOW_SYM | SHOW_BRSTACKSYM | SHOW_TRACE | SHOW_CALLINDENT | SHOW_DISASM | BLOCK_FIELDS;
    SymbolDetail detail = event->shown & named || script->last_frames ? DETAIL_SYMBOLS : 0;
    detail |= event->shown & (SHOW_SRCLINE | SHOW_SRCCODE) ? DETAIL_LINES : 0;
    return detail | (detail && event->shows_stack && script->inlines ? DETAIL_INLINES : 0);
}

static ScriptParts with_disassembly(ScriptParts shown)
{
    return (shown & ~SHOW_INSN) | (shown & SHOW_INSN ? SHOW_DISASM : 0) |
           (shown & BLOCK_FIELDS ? SHOW_BRSTACKDISASM : 0);
}

static EventLayout event_layout(const ScriptLayout *script, const Event *event, int name_width)
{
    const bool has_stack = attr_has_stacks(&event->attr) && !script->hides_stacks;
    EventLayout layout = {.shown = script->styles,
                          .is_of_branches = attr_lists_branches(&event->attr),
                          .before_ip = g_ptr_array_new(),
                          .at_end = g_ptr_array_new(),
                          .label = g_strdup_printf("%*s: ", name_width, event->name)};
    FOR_EACH_FIELD(field) {
        if (!script_fields_show(&script->fields, field, &event->attr, has_stack))
            continue;
        layout.is_shown = true;
        layout.shown |= field->part | (field->part == SHOW_DSOFF ? SHOW_DSO : 0);
        if (!field->part)
            g_ptr_array_add(field->precedes_ip ? layout.before_ip : layout.at_end, (void *)field);
    }
    if (script->disassembles)
        layout.shown = with_disassembly(layout.shown);
    layout.shows_stack = has_stack && layout.shown & SHOW_IP;
    return layout;
}

static void event_layout_clear(void *item)
{
    EventLayout *layout = item;
    g_ptr_array_unref(layout->before_ip);
    g_ptr_array_unref(layout->at_end);
    g_free(layout->label);
}

GArray *event_layouts_new(void)
{
    GArray *layouts = ARRAY_OF(EventLayout);
    g_array_set_clear_func(layouts, event_layout_clear);
    return layouts;
}

SymbolDetail event_layouts_update(GArray *layouts, const ScriptLayout *script,
                                  const GPtrArray *events)
{
    SymbolDetail detail = 0;
    int name_width = 0;
    FOR_EACH_POINTER(Event, event, events)
        name_width = MAX(name_width, (int)strlen(event->name));
    g_array_set_size(layouts, 0);
    FOR_EACH_POINTER(Event, event, events) {
        EventLayout layout = event_layout(script, event, name_width);
        g_array_append_val(layouts, layout);
        detail |= detail_for(script, &layout);
    }
    return detail;
}
