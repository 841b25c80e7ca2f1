#include "probe/definition.h"

void probe_definitions_add(GArray *definitions, ProbeDefinition definition)
{
    definition.group = g_intern_string(definition.group);
    definition.event = g_intern_string(definition.event);
    definition.place = g_intern_string(definition.place);
    definition.arguments = g_intern_string(definition.arguments);
    g_array_append_val(definitions, definition);
}

char *probe_definition_text(const ProbeDefinition *definition)
{
    return g_strdup_printf("%c%.0u:%s/%s %s%s%s", definition->is_return ? 'r' : 'p',
                           definition->most_active, definition->group, definition->event,
                           definition->place, *definition->arguments ? " " : "",
                           definition->arguments);
}

char *probe_definition_name(const ProbeDefinition *definition)
{
    return g_strconcat(definition->group, ":", definition->event, NULL);
}
